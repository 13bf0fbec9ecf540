import type { PayoutAtBank } from "../../contract/banks.ts";
import type { BankEntry, Payout } from "../../contract/resources.ts";
import { post } from "../api.ts";
import { day, money } from "../format.ts";
import { useAnswer } from "../loading.ts";
import { useMay } from "../operator.ts";
import { Action } from "../parts/action.tsx";
import { LongText } from "../parts/fields.tsx";
import { Card, Facts, Heading } from "../parts/layout.tsx";
import { Lines, tellEntry } from "../parts/records.tsx";
import { Loaded } from "../parts/states.tsx";
import { Below, Status } from "../parts/values.tsx";
import { linkTo } from "../place.ts";

export function BankStatus({ of: { id, amount, currency, bankStatus, receivedAmount, receivedOn } }: { of: Payout }) {
  const mayOpen = useMay("getPayout");
  if (!bankStatus) return "Not followed";
  const badge = <Status of={bankStatus} />;
  return (
    <>
      {mayOpen ? <a href={linkTo(`/payouts/${id}`)}>{badge}</a> : badge}
      <Below>
        {bankStatus === "RECEIVED" &&
          `${receivedAmount === amount ? "" : `${money(receivedAmount, currency)} `}on ${day(receivedOn)}`}
      </Below>
    </>
  );
}

export function PayoutPage({ id }: { id: string }) {
  const byHand = (title: string, route: "matchPayout" | "unmatchPayout", effect: string, entry: BankEntry) => (
    <Action
      key={entry.id}
      title={title}
      route={route}
      act={({ reason }) =>
        post(`/payouts/${id}/${route.replace("Payout", "")}`, { entryId: entry.id, reason }).then(
          () => "It is done, and on record.",
        )
      }
    >
      <p>
        The entry of <b>{money(entry.amount, entry.currency)}</b> on {day(entry.bookedOn)} {effect}
      </p>
      <LongText name="reason" title="Reason" />
    </Action>
  );

  return (
    <Loaded from={useAnswer<PayoutAtBank>(`/payouts/${id}`)}>
      {({ reference, pspAccount, batch, amount, currency, date, bankStatus, fileId, entries, candidates }) => (
        <>
          <Heading title={`Payout ${reference}`} badge={bankStatus && <Status of={bankStatus} />} />
          <div class="columns">
            <Card title="What the PSP sent">
              <Facts
                of={[
                  ["Amount", money(amount, currency)],
                  ["Date", day(date)],
                  ["PSP account", pspAccount],
                  ["Batch", batch && <a href={linkTo("/payouts", { batch, pspAccount })}>{batch}</a>],
                  ["File", <a href={linkTo(`/files/${fileId}`)}>Open its report</a>],
                ]}
              />
            </Card>
            <Card title="What the bank shows">
              <Lines
                ifEmpty="No entry is matched to it."
                of={entries.map((entry) => ({
                  ...tellEntry(entry),
                  action: byHand("Undo the match", "unmatchPayout", "no longer counts for this payout.", entry),
                }))}
              />
            </Card>
          </div>
          <Card title="Entries that no payout has" aside={<small>Around its date, the closest in amount first</small>}>
            <Lines
              ifEmpty="There are none."
              of={candidates.map((entry) => ({
                ...tellEntry(entry),
                action: byHand(
                  "Match",
                  "matchPayout",
                  `counts for this payout of ${money(amount, currency)}. Any difference is a break.`,
                  entry,
                ),
              }))}
            />
          </Card>
        </>
      )}
    </Loaded>
  );
}
