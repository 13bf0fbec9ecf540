import type { Batch, ListedPayout } from "../../contract/resources.ts";
import { withQuery } from "../api.ts";
import { count, day, money } from "../format.ts";
import { useList } from "../loading.ts";
import { AccountFilter, Chip, DayFilter, filtersOf, TextFilter } from "../parts/filters.tsx";
import { Card, Heading } from "../parts/layout.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import { type Column, Listed, More } from "../parts/table.tsx";
import { Below, Status } from "../parts/values.tsx";
import { linkTo, type Place } from "../place.ts";
import { BridgePicture } from "./bridge.tsx";
import { BankStatus } from "./payout-page.tsx";

export const PAYOUT_COLUMNS: Column<ListedPayout>[] = [
  ["Date", ({ date }) => day(date)],
  [
    "Payout",
    ({ reference, batch, pspAccount }) =>
      batch ? <a href={linkTo("/payouts", { batch, pspAccount })}>{reference}</a> : reference,
  ],
  ["Account", ({ pspAccount }) => pspAccount],
  [
    "Status",
    ({ status, cameBackOn }) => (
      <>
        <Status of={status} />
        <Below>{cameBackOn && `on ${day(cameBackOn)}`}</Below>
      </>
    ),
  ],
  ["At the bank", (payout) => <BankStatus of={payout} />],
  ["Amount", ({ amount, currency }) => money(amount, currency), "number"],
  [
    "File",
    ({ fileId, file, otherFiles }) => (
      <>
        <a href={linkTo(`/files/${fileId}`)}>{file}</a>
        {otherFiles.map(({ id, key }) => (
          <Below key={id}>
            and other lines in <a href={linkTo(`/files/${id}`)}>{key}</a>
          </Below>
        ))}
      </>
    ),
  ],
  [
    "Breaks",
    ({ unresolvedBreaks, batch, pspAccount }) =>
      unresolvedBreaks ? (
        <a href={linkTo("/breaks", { batch, pspAccount })}>{count(unresolvedBreaks, "break")}</a>
      ) : (
        "None"
      ),
  ],
];

export function PayoutsPage({ query }: Pick<Place, "query">) {
  const { pspAccount, q, batch, from, to } = query;
  const payouts = useList<ListedPayout>(withQuery("/payouts", { pspAccount, q, batch, from, to, limit: "20" }));
  const isSearch = Boolean(q || from || to);
  const batches = useList<Batch>(
    isSearch && !batch ? undefined : withQuery("/batches", { pspAccount, name: batch, limit: "6" }),
  );
  const setting = filtersOf("/payouts", query);
  return (
    <>
      <Heading
        title="Payouts"
        lead="What the PSPs sent to the bank, by the payout's own date. Open one to see how it came about."
      />
      <div class="row filters">
        <TextFilter name="Payout or batch" {...setting("q")} />
        <AccountFilter {...setting("pspAccount")} />
        <DayFilter name="From" {...setting("from")} />
        <DayFilter name="To" {...setting("to")} />
        <Chip title={`Batch ${batch}`} {...setting("batch")} />
      </div>
      <Listed from={payouts} columns={PAYOUT_COLUMNS}>
        {isSearch || batch || pspAccount ? (
          <Empty title="No payout matches" />
        ) : (
          <Empty title="No payouts yet">They come with the settlement files.</Empty>
        )}
      </Listed>
      {(!isSearch || batch) && (
        <Loaded from={batches}>
          {(found) => (
            <div class="columns">
              {found.map((one) => (
                <BatchCard key={one.id} batch={one} />
              ))}
            </div>
          )}
        </Loaded>
      )}
      <More of={batches} />
    </>
  );
}

function BatchCard({ batch }: { batch: Batch }) {
  const { pspAccount, name, currency, lines, payoutDate, remainder } = batch;
  const [tone, verdict] = !remainder
    ? ["good", "Adds up"]
    : name
      ? ["warn", "Has a remainder"]
      : ["plain", "Not paid out"];
  return (
    <Card
      title={`${name ? `Batch ${name}` : "In no batch"} · ${currency}`}
      aside={<span class={`badge ${tone}`}>{verdict}</span>}
    >
      <BridgePicture bridge={batch} currency={currency} />
      <Below>
        {[pspAccount, count(lines, "line"), payoutDate && `paid out on ${day(payoutDate)}`].filter(Boolean).join(" · ")}
      </Below>
    </Card>
  );
}
