import type { RuleHits } from "../../contract/risk.ts";
import type { CardTesting } from "../../contract/rules.ts";
import { Action } from "../parts/action.tsx";
import { Field } from "../parts/fields.tsx";
import { Card } from "../parts/layout.tsx";
import { Table } from "../parts/table.tsx";
import { Hits } from "./hits.tsx";

const KEYS = [
  ["order", "One order"],
  ["customer", "One customer"],
  ["email", "One e-mail"],
  ["ip", "One IP address"],
] as const;

interface Props {
  merchantId: string;
  settings: CardTesting;
  hits: RuleHits[];
  save(settings: CardTesting): Promise<string>;
}

export function CardTestingCard({ merchantId, settings, hits, save }: Props) {
  const change = (fields: Record<string, string>): Promise<string> =>
    save(
      Object.fromEntries(
        Object.entries(fields).map(([name, text]) => [name, text ? Number(text) : null]),
      ) as CardTesting,
    );
  return (
    <Card
      title="Card testing"
      aside={
        <Action title="Change the limits" route="putRiskRules" act={change}>
          <p>How many declines block it? Leave a field empty to turn that off.</p>
          {KEYS.map(([name, title]) => (
            <Field
              key={name}
              title={title}
              name={name}
              type="number"
              min={1}
              required={false}
              defaultValue={`${settings[name] ?? ""}`}
            />
          ))}
          <Field title="Within minutes" name="minutes" type="number" min={1} defaultValue={`${settings.minutes}`} />
        </Action>
      }
    >
      <Table
        of={[...KEYS]}
        columns={[
          ["Declines of", ([, title]) => title],
          [
            "Blocked after",
            ([name]) => (settings[name] ? `${settings[name]} in ${settings.minutes} minutes` : "Never"),
          ],
          [
            "Blocked in 30 days",
            ([name]) => <Hits merchantId={merchantId} rule={`cardTesting.${name}`} among={hits} />,
          ],
        ]}
      />
    </Card>
  );
}
