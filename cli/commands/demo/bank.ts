import type { LocalSettings } from "../../../infra/local/home.ts";
import { IBAN } from "../../../infra/local/psp/bank.ts";
import { breakTable } from "../../break-table.ts";
import { ask, uploadText } from "../../client.ts";
import { atPsp } from "../../local-calls.ts";
import { money, print } from "../../output.ts";
import { line, reconcile } from "./calls.ts";

export async function followToBank(system: LocalSettings): Promise<void> {
  print("\n8. The payouts are in transit until the bank's statement shows them");
  async function showPayouts(when: string): Promise<void> {
    const { data } = await ask(system, "listPayouts", {});
    for (const { amount, currency, bankStatus } of data.sort((left, right) => right.amount - left.amount)) {
      line(when, `${money(amount, currency)} ${bankStatus}`);
    }
  }

  await ask(system, "putBankAccount", { number: IBAN, pspAccounts: ["stripe"] }, "main");
  await showPayouts("before the statement");
  await uploadText(system, { bankAccount: "main", fileName: "today.xml" }, await atPsp(system, "/bank/statement"));
  await showPayouts("after it");

  print("   The bank got what the PSP really sent, so the amount that we changed matches nothing\n");
  print(breakTable((await reconcile(system)).filter(({ kind }) => kind === "PAYOUT")));
}
