import type { ComponentChildren } from "preact";
import type { Merchant, Operator, PspAccount } from "../../contract/resources.ts";
import { send } from "../api.ts";
import { count, day, words } from "../format.ts";
import { useList } from "../loading.ts";
import { useMay, useOperator } from "../operator.ts";
import { Action, Missing } from "../parts/action.tsx";
import { type Options, useNames } from "../parts/choice.tsx";
import { Field, Select } from "../parts/fields.tsx";
import { Card, Heading } from "../parts/layout.tsx";
import { Loaded } from "../parts/states.tsx";
import { type Column, Table } from "../parts/table.tsx";
import { linkTo } from "../place.ts";
import { BANK_ACCOUNTS, SaveBankAccount } from "./bank-accounts.tsx";
import { useNewKey } from "./new-key.tsx";

const ROLES: Options = Object.entries({
  viewer: "Viewer: reads",
  support: "Support: refunds and replays",
  finance: "Finance: files, breaks and write-offs",
  admin: "Admin: everything",
});

const OPERATORS: Column<Operator>[] = [
  ["Name", ({ name }) => name],
  ["Role", ({ role }) => words(role)],
  ["", (operator) => <RemoveOperator key={operator.name} {...operator} />, "number"],
];

const MERCHANTS: Column<Merchant>[] = [
  [
    "Merchant",
    ({ id }) => (
      <a class="whole-row" href={linkTo(`/access/${id}`)}>
        {id}
      </a>
    ),
  ],
  ["PSP accounts", accountsOf],
  ["Requests a second", ({ requestsPerSecond }) => requestsPerSecond.toLocaleString("en"), "number"],
];

const ACCOUNTS: Column<PspAccount>[] = [
  ["Account", ({ name }) => name],
  ["Time zone", ({ timeZone }) => timeZone],
  ["Settles within", ({ lagBusinessDays }) => count(lagBusinessDays, "business day")],
  [
    "Older system",
    ({ startsOn, isShared }) => (isShared ? "Still uses it" : startsOn ? `Before ${day(startsOn)}` : "None"),
  ],
  ["Checkout", (account) => <PauseAccount key={account.name} {...account} />],
  ["", (account) => <ChangeAccount key={account.name} {...account} />, "number"],
];

export function accountsOf({ pspAccounts }: Merchant): string {
  return pspAccounts
    .map((account) => (typeof account === "string" ? account : `${account.name} (${account.currencies.join(", ")})`))
    .join(", or else ");
}

export function AccessPage() {
  const newKey = useNewKey();
  const accounts = useNames("/psp-accounts");
  return (
    <>
      <Heading title="Access" lead="Who may use the console, which merchants may charge, and through which accounts." />
      <Missing because={[!useMay("createOperator") && "Changes here need the admin role."]} />
      {newKey.shown}
      <Register title="Operators" path="/operators" columns={OPERATORS}>
        <Action
          title="Add an operator"
          route="createOperator"
          act={(fields) => newKey.create(`${fields.name}`, "/operators", fields)}
        >
          <Field title="Name, in lower case" name="name" />
          <Select title="Role" name="role" options={ROLES} />
        </Action>
      </Register>
      <Register title="Merchants" path="/merchants" columns={MERCHANTS}>
        <Action
          title="Add a merchant"
          route="createMerchant"
          act={(fields) => newKey.create(`${fields.id}`, "/merchants", fields)}
        >
          <Field title="Id, in lower case" name="id" />
          <Select title="PSP account" name="pspAccount" options={accounts} />
        </Action>
      </Register>
      <Register title="PSP accounts" path="/psp-accounts" columns={ACCOUNTS} />
      <Register title="Bank accounts" path="/bank-accounts" columns={BANK_ACCOUNTS}>
        <SaveBankAccount title="Add a bank account" />
      </Register>
    </>
  );
}

export function Register<Item>({
  title,
  path,
  columns,
  children,
}: {
  title: string;
  path: string;
  columns: Column<Item>[];
  children?: ComponentChildren;
}) {
  const items = useList<Item>(path);
  return (
    <Card title={title} aside={<div class="row">{children}</div>}>
      <Loaded from={items}>
        {(found) => (found.length ? <Table of={found} columns={columns} /> : <p class="quiet">None yet.</p>)}
      </Loaded>
    </Card>
  );
}

function RemoveOperator({ name }: Operator) {
  if (name === useOperator().name) return <small>You</small>;
  return (
    <Action
      title="Remove"
      route="removeOperator"
      act={() => send("DELETE", `/operators/${name}`).then(() => `${name} is removed.`)}
    >
      <p>
        The key of <b>{name}</b> stops working at once. What they did stays on record.
      </p>
    </Action>
  );
}

function PauseAccount({ name, isPaused }: PspAccount) {
  const toggle = (): Promise<string> =>
    send("PUT", `/psp-accounts/${name}`, { isPaused: !isPaused }).then(
      () => `${name} is ${isPaused ? "offered again" : "paused"}.`,
    );
  return (
    <span class="row">
      {isPaused ? "Paused" : "Offered"}
      <Action title={isPaused ? "Resume" : "Pause"} route="putPspAccount" act={toggle}>
        <p>
          Merchants who ask are told to check out with {isPaused ? `${name} again` : "their next account"}. Payments
          that name {name}, its refunds and its saved cards work either way.
        </p>
      </Action>
    </span>
  );
}

function ChangeAccount({ name, timeZone, lagBusinessDays, startsOn, isShared }: PspAccount) {
  async function change(fields: Record<string, string>): Promise<string> {
    const settings = {
      timeZone: fields.timeZone,
      lagBusinessDays: Number(fields.lag),
      startsOn: fields.startsOn || null,
    };
    await send("PUT", `/psp-accounts/${name}`, { ...settings, isShared: fields.shared === "yes" });
    return `${name} is changed. The next run applies it.`;
  }
  return (
    <Action title="Change" route="putPspAccount" act={change}>
      <Field title={`Time zone of the reports of ${name}`} name="timeZone" defaultValue={timeZone} />
      <Field
        title="Business days to settle"
        name="lag"
        type="number"
        min={0}
        max={30}
        defaultValue={`${lagBusinessDays}`}
      />
      <Field
        title="Cuadre's first day, if an older system came before"
        name="startsOn"
        type="date"
        required={false}
        defaultValue={startsOn ?? ""}
      />
      <Select
        title="An older system still uses it"
        name="shared"
        value={isShared ? "yes" : "no"}
        options={Object.entries({ no: "No", yes: "Yes" })}
      />
    </Action>
  );
}
