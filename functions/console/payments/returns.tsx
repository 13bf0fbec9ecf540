// The money that has gone back to the customer, or may.
import type { PaymentStory, ToldRefund } from "../../contract/console.ts";
import { DISPUTE_COLUMNS } from "../disputes/columns.tsx";
import { money, words } from "../format.ts";
import { Card } from "../parts/layout.tsx";
import { type Column, Table } from "../parts/table.tsx";
import { Below, Reference, Status, Time } from "../parts/values.tsx";
import { Badges } from "./standing.tsx";

/** Cuadre gives its own refunds a code for a reason. */
export function reasonOf({ reason }: { reason: string | null }): string | null {
  return reason && /^[a-z]+(_[a-z]+)+$/.test(reason) ? words(reason) : reason;
}

function originOf({ origin, isImported, operator }: ToldRefund): string {
  return isImported ? "An older system" : (operator ?? (origin === "PSP" ? "The PSP's dashboard" : "The merchant"));
}

const REFUNDS: Column<ToldRefund>[] = [
  ["Amount", ({ amount, currency }) => <b>{money(amount, currency)}</b>],
  [
    "State",
    ({ status, isSetBack, pspFailureCode }) => (
      <>
        {isSetBack ? <Badges of={[["Set back", "warn"]]} /> : <Status of={status} />}
        <Below>
          {isSetBack ? "It failed, and the PSP may try it again." : pspFailureCode && words(pspFailureCode)}
        </Below>
      </>
    ),
  ],
  [
    "Made by",
    (refund) => (
      <>
        {originOf(refund)}
        <Below>{reasonOf(refund)}</Below>
      </>
    ),
  ],
  ["PSP reference", ({ pspReference }) => <Reference of={pspReference} />],
  ["Refund id", ({ refundId }) => <Reference of={refundId} />],
  ["Requested", ({ createdAt }) => <Time of={createdAt} />],
];

export function Returns({ story: { refunds, disputes } }: { story: PaymentStory }) {
  return (
    <>
      {refunds.length > 0 && (
        <Card title="Refunds" aside={refunds.length === 100 && <small>The latest hundred</small>}>
          <Table of={refunds} columns={REFUNDS} />
        </Card>
      )}
      {disputes.length > 0 && (
        <Card title="Disputes">
          <Table of={disputes} columns={DISPUTE_COLUMNS} />
        </Card>
      )}
    </>
  );
}
