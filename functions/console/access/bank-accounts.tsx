import type { BankAccount } from "../../contract/banks.ts";
import { send } from "../api.ts";
import { day } from "../format.ts";
import { Action } from "../parts/action.tsx";
import { useNames } from "../parts/choice.tsx";
import { Field } from "../parts/fields.tsx";
import type { Column } from "../parts/table.tsx";

export const BANK_ACCOUNTS: Column<BankAccount>[] = [
  ["Bank account", ({ name }) => name],
  ["Number", ({ number }) => number],
  ["Paid into by", ({ pspAccounts }) => pspAccounts.join(", ") || "None"],
  ["Statements until", ({ lastDay }) => day(lastDay)],
  ["", (account) => <SaveBankAccount key={account.name} title="Change" known={account} />, "number"],
];

export function SaveBankAccount({ title, known }: { title: string; known?: BankAccount }) {
  const pspAccounts = useNames("/psp-accounts").map(([name]) => name);
  async function save({ name = known?.name ?? "", number, ...ticked }: Record<string, string>): Promise<string> {
    await send("PUT", `/bank-accounts/${encodeURIComponent(name)}`, { number, pspAccounts: Object.values(ticked) });
    return "The bank account is saved.";
  }
  return (
    <Action title={title} route="putBankAccount" act={save}>
      {!known && <Field title="Name, in lower case" name="name" />}
      <Field title="IBAN, or account number" name="number" defaultValue={known?.number} />
      <p>The payouts of these accounts are in transit until a statement shows them:</p>
      {pspAccounts.map((name) => (
        <label key={name} class="tick">
          <input
            type="checkbox"
            name={`from ${name}`}
            value={name}
            defaultChecked={known?.pspAccounts.includes(name)}
          />{" "}
          {name}
        </label>
      ))}
    </Action>
  );
}
