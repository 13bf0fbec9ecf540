import type { Batch } from "../../contract/resources.ts";
import { withQuery } from "../api.ts";
import { count } from "../format.ts";
import { useList } from "../loading.ts";
import { byName, Choice } from "../parts/choice.tsx";
import { Card, Heading } from "../parts/layout.tsx";
import { Empty, Loaded, More } from "../parts/states.tsx";
import { Time } from "../parts/values.tsx";
import { goTo, type Place } from "../place.ts";
import { BridgePicture } from "./bridge.tsx";

export function BatchesPage({ query: { pspAccount } }: Pick<Place, "query">) {
  const batches = useList<Batch>(withQuery("/batches", { pspAccount, limit: "12" }));
  const accounts = useList<{ name: string }>("/psp-accounts");
  return (
    <>
      <Heading title="Payouts" lead="Each batch of the settlement files, from gross charges to what reached the bank.">
        <Choice
          name="PSP account"
          value={pspAccount}
          options={[["", "Any account"], ...byName(accounts.value)]}
          onChange={(pspAccount) => goTo("/payouts", { pspAccount })}
        />
      </Heading>
      <Loaded from={batches}>
        {(found) =>
          found.length ? (
            <div class="columns">
              {found.map((batch) => (
                <BatchCard key={batch.id} batch={batch} />
              ))}
            </div>
          ) : (
            <div class="card">
              <Empty title="No batches yet">They come with the first settlement file.</Empty>
            </div>
          )
        }
      </Loaded>
      <More of={batches} />
    </>
  );
}

function BatchCard({ batch }: { batch: Batch }) {
  const { pspAccount, name, currency, lines, createdAt, remainder } = batch;
  const [tone, verdict] = !remainder
    ? ["good", "Adds up"]
    : name
      ? ["warn", "Has a remainder"]
      : ["plain", "Not paid out"];
  return (
    <Card title={`${pspAccount} · ${currency}`} aside={<span class={`badge ${tone}`}>{verdict}</span>}>
      <BridgePicture bridge={batch} currency={currency} />
      <small class="below">
        {name ? `Batch ${name}` : "In no batch"} · {count(lines, "line")} · <Time of={createdAt} />
      </small>
    </Card>
  );
}
