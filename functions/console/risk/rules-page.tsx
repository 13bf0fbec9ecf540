import { useState } from "preact/hooks";
import type { RuleHits, RuleSet, RuleSetVersion } from "../../contract/risk.ts";
import type { RiskRule } from "../../contract/rules.ts";
import { Register } from "../access/access-page.tsx";
import { get, send } from "../api.ts";
import { count, words } from "../format.ts";
import { useAnswer, useList } from "../loading.ts";
import { useMay } from "../operator.ts";
import { Action, Missing } from "../parts/action.tsx";
import { Card, Heading } from "../parts/layout.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import { type Column, Table } from "../parts/table.tsx";
import { Below, Time } from "../parts/values.tsx";
import { CardTestingCard } from "./card-testing.tsx";
import { Hits } from "./hits.tsx";
import { RuleForm } from "./rule-form.tsx";
import { sentencesOf } from "./signals.ts";
import { Unapplied } from "./unapplied.tsx";

export function RulesPage({ merchantId }: { merchantId: string }) {
  const set = useAnswer<RuleSet>(`/merchants/${merchantId}/risk-rules`);
  return (
    <>
      <Heading
        title={`Rules of ${merchantId}`}
        lead="Allow beats block, which beats review. A change is in force at once."
      />
      <Missing because={[!useMay("putRiskRules") && "Changes here need the admin role."]} />
      <Loaded from={set}>{(value) => <Rules merchantId={merchantId} set={value} />}</Loaded>
    </>
  );
}

function Rules({ merchantId, set }: { merchantId: string; set: RuleSet }) {
  const path = `/merchants/${merchantId}/risk-rules`;
  const { value: hits = [] } = useList<RuleHits>(`${path}/hits`);
  // With the set as it was when the form opened, so that a colleague's change since is not overwritten.
  const [editing, edit] = useState<{ from: RuleSet; rule?: RiskRule }>();
  const mayEdit = useMay("putRiskRules");

  const save = async (changed: RuleSet): Promise<string> =>
    `Version ${(await send<RuleSet>("PUT", path, changed)).version} is in force.`;
  const without = ({ rules }: RuleSet, gone?: RiskRule): RiskRule[] => rules.filter((rule) => rule.name !== gone?.name);
  const opener = (title: string, rule?: RiskRule) =>
    mayEdit && (
      <button type="button" onClick={() => edit({ from: set, rule })}>
        {title}
      </button>
    );

  const columns: Column<RiskRule>[] = [
    ["Rule", ({ name }) => <b>{name}</b>],
    [
      "When",
      (rule) =>
        sentencesOf(rule).map((sentence) => (
          <div key={sentence} class="effect">
            {sentence}
          </div>
        )),
    ],
    [
      "Then",
      ({ then, isShadow, ifCannotHold }) => (
        <>
          {words(then)}
          <Below>
            {isShadow
              ? "Shadow: not applied"
              : then === "review" && `${ifCannotHold === "allow" ? "Charges" : "Blocks"} what cannot be held`}
          </Below>
        </>
      ),
    ],
    ["Last 30 days", ({ name }) => <Hits merchantId={merchantId} rule={name} among={hits} />],
    [
      "",
      (rule) => (
        <span class="row">
          {opener("Change", rule)}
          <Action title="Delete" route="putRiskRules" act={() => save({ ...set, rules: without(set, rule) })}>
            <p>“{rule.name}” no longer applies. Payments that it sent to review stay there.</p>
          </Action>
        </span>
      ),
      "number",
    ],
  ];

  const versions: Column<RuleSetVersion>[] = [
    ["Version", ({ version, rules }) => `${version}, with ${count(rules, "rule")}`],
    ["By", ({ operator }) => operator],
    ["Saved", ({ createdAt }) => <Time of={createdAt} />],
    [
      "",
      ({ version }) => (
        <Action
          title="Bring back"
          route="putRiskRules"
          obstacle={version === set.version && "It is in force."}
          act={async () => save({ ...(await get<RuleSet>(`${path}?version=${version}`)), version: set.version })}
        >
          <p>The rules and the card-testing limits become those of version {version}, as a new version.</p>
        </Action>
      ),
      "number",
    ],
  ];

  return (
    <>
      <Card title="Rules" aside={opener("Add a rule")}>
        {set.rules.length ? (
          <Table of={set.rules.map((rule) => ({ ...rule, id: rule.name }))} columns={columns} />
        ) : (
          <Empty title="No rules">Card testing is stopped all the same.</Empty>
        )}
      </Card>
      {editing && (
        <RuleForm
          path={path}
          rule={editing.rule}
          save={(rule) => save({ ...editing.from, rules: [...without(editing.from, editing.rule), rule] })}
          onClose={() => edit(undefined)}
        />
      )}
      <Unapplied merchantId={merchantId} hits={hits} />
      <CardTestingCard
        merchantId={merchantId}
        settings={set.cardTesting}
        hits={hits}
        save={(cardTesting) => save({ ...set, cardTesting })}
      />
      {set.version > 0 && <Register title="Versions" path={`${path}/versions?limit=10`} columns={versions} />}
    </>
  );
}
