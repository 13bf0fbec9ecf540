import type { Merchant, MerchantKey } from "../../contract/resources.ts";
import { nameOf } from "../../contract/vocabulary.ts";
import { send } from "../api.ts";
import { useList } from "../loading.ts";
import { useMay } from "../operator.ts";
import { Action, Missing } from "../parts/action.tsx";
import { type Options, useNames } from "../parts/choice.tsx";
import { Field, Select } from "../parts/fields.tsx";
import { Heading } from "../parts/layout.tsx";
import type { Column } from "../parts/table.tsx";
import { Time } from "../parts/values.tsx";
import type { Place } from "../place.ts";
import { Endpoints } from "../webhooks/endpoints.tsx";
import { accountsOf, Register } from "./access-page.tsx";
import { useNewKey } from "./new-key.tsx";

const RETIREMENTS: Options = [
  ["", "Keep working"],
  ["86400", "Stop in 24 hours"],
  ["0", "Stop now, as one has leaked"],
];

const hasEnded = ({ expiresAt }: MerchantKey): boolean => expiresAt !== null && Date.parse(expiresAt) <= Date.now();

const KEYS: Column<MerchantKey>[] = [
  ["Key", ({ endsIn }) => `Ends in ${endsIn}`],
  [
    "State",
    (key) =>
      key.expiresAt ? (
        <>
          {hasEnded(key) ? "Stopped" : "Stops"} <Time of={key.expiresAt} />
        </>
      ) : (
        "Works"
      ),
  ],
  ["Created", ({ createdAt }) => <Time of={createdAt} />],
  [
    "",
    (key) => (
      <Action
        title="Revoke"
        route="revokeMerchantKey"
        obstacle={hasEnded(key) && "It has stopped already."}
        act={() => send("DELETE", `/merchants/${key.merchantId}/keys/${key.id}`).then(() => "The key is revoked.")}
      >
        <p>The key that ends in {key.endsIn} stops working. A backend that still uses it can take no payments.</p>
      </Action>
    ),
    "number",
  ],
];

export function MerchantPage({ id, query }: { id: string } & Pick<Place, "query">) {
  const merchant = useList<Merchant>("/merchants").value?.find((one) => one.id === id);
  const accounts = useNames("/psp-accounts");
  const newKey = useNewKey();

  const inUse = merchant?.pspAccounts ?? [];

  /** An account keeps the currencies that it was limited to. */
  async function change({ rate, ...places }: Record<string, string>): Promise<string> {
    const pspAccounts = [...new Set(Object.values(places))]
      .filter(Boolean)
      .map((name) => inUse.find((account) => nameOf(account) === name) ?? name);
    const isChanged = JSON.stringify(pspAccounts) !== JSON.stringify(inUse);
    const changes = { requestsPerSecond: Number(rate), ...(isChanged && { pspAccounts }) };
    await send("PATCH", `/merchants/${id}`, changes);
    return "The change takes effect within 30 seconds.";
  }
  const addKey = ({ retire }: Record<string, string>): Promise<string> =>
    newKey.create(id, `/merchants/${id}/keys`, retire ? { retireOthersInSeconds: Number(retire) } : {});

  return (
    <>
      <Heading
        title={id}
        lead={
          merchant &&
          `Charges through ${accountsOf(merchant)}, at up to ${merchant.requestsPerSecond.toLocaleString("en")} requests a second.`
        }
      >
        {merchant && (
          <Action title="Change" route="updateMerchant" act={change}>
            {[...inUse.map(nameOf), ""].map((name, place) => (
              <Select
                key={place}
                title={place ? "Or else" : "PSP account for new payments"}
                name={`account${place}`}
                value={name}
                options={place ? [["", "None"], ...accounts] : accounts}
              />
            ))}
            <Field
              title="Requests a second"
              name="rate"
              type="number"
              min={1}
              defaultValue={`${merchant.requestsPerSecond}`}
            />
          </Action>
        )}
      </Heading>
      <Missing because={[!useMay("updateMerchant") && "Changes here need the admin role."]} />
      {newKey.shown}
      <Register title="Keys" path={`/merchants/${id}/keys`} columns={KEYS}>
        <Action title="Add a key" route="createMerchantKey" act={addKey}>
          <Select title="The other keys" name="retire" options={RETIREMENTS} />
        </Action>
      </Register>
      <Endpoints merchantId={id} chosen={query.endpoint} />
    </>
  );
}
