import type { Money } from "../../contract/money.ts";
import type { Row } from "../../platform/tabular/row.ts";

/** The money of a plain report's row, or of a user's export. Only a charge must not be negative: it may be a refund. */
export function plainMoney(row: Row, isCharge: boolean): Money {
  const currency = row.currency("currency");
  const column = row.pick("amount", "amount_minor");
  const amount = column === "amount" ? row.amount(column, currency) : row.integer(column);
  if (isCharge && amount < 0) row.refuse(column, "is negative on a charge; a refund needs the type REFUND");
  return { amount, currency };
}
