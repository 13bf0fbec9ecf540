import { setTimeout } from "node:timers/promises";
import { describe, expect } from "vitest";
import { surprises } from "../../infra/local/psp/controls.ts";
import { Chance } from "../simulation/chance.ts";
import { ACCOUNTS, test } from "../support/cuadre.ts";

// For a longer search: CUADRE_CASES=300 CUADRE_SEED=2 npm test -- any-order
const PAYMENTS = Number(process.env.CUADRE_CASES ?? 30);
const SEED = Number(process.env.CUADRE_SEED ?? 1);
const FILES = 5;
const ROUNDS = 10;

const chargeback = (amount = 5_000) => ["dispute", { status: "needs_response", amount }];
const inquiry = (amount = 5_000) => ["dispute", { status: "warning_needs_response", amount }];
const [escalated, won, lost, closed] = ["needs_response", "won", "lost", "warning_closed"].map((status) => [
  "move-dispute",
  { status },
]);
const refund = ["refund", { amount: 700 }];

const AT_EITHER = [
  [chargeback(), won],
  [chargeback(), lost],
  [chargeback(), won, chargeback(7_000)],
  [chargeback(), inquiry(7_000), escalated, lost],
  [inquiry(), escalated, won],
  [inquiry(), ["move-dispute", { status: "needs_response", amount: 3_000 }], won],
  [inquiry(), closed, chargeback()],
  [inquiry(), chargeback(7_000), won],
  [refund, chargeback(), won],
  [["take-back", { willRetry: true }], ["charge"]],
];
const STORIES = {
  stripe: AT_EITHER,
  adyen: [
    ...AT_EITHER,
    [inquiry(), escalated, won, lost],
    [refund, ["stall-refund"]],
    [refund, ["stall-refund"], ["retry-refund"]],
  ],
};

/** Gives each payment a story at the PSP. Its webhooks come in any later round or never, and its files in any later round. */
async function play(cuadre, account, withdrawalRate) {
  const chance = new Chance(SEED);
  const dialect = cuadre.simulator.accounts[account];
  const { webhooks } = dialect.acquirer;
  const [cases, files, arrivals] = [[], [], Array.from({ length: ROUNDS }, () => [])];
  while (cases.length < PAYMENTS) {
    cases.push({ payment: await cuadre.captured({}, account), ahead: [...chance.oneOf(STORIES[account])], told: [] });
  }

  for (const [round, due] of arrivals.entries()) {
    const someRound = () => (chance.fraction() < 0.4 ? round : chance.between(round, ROUNDS - 1));
    function sendFile(report) {
      const arrivesIn = someRound();
      arrivals[arrivesIn].push(async () => files.push({ report, ...(await cuadre.upload(report)) }));
      for (const { told } of cases) told.push(`${round}: a file, loaded in ${arrivesIn}`);
    }

    for (const { payment, ahead, told } of cases) {
      if (!ahead.length || (ahead.length < FILES - round && chance.fraction() < 0.3)) continue;
      const [name, request = {}] = ahead.shift();
      for (const delivery of webhooks.watch(() => surprises[name](dialect, cuadre.atPsp(payment), request))[1]) {
        const arrivesIn = chance.fraction() < 0.3 ? "never" : someRound();
        const webhook = { method: "POST", url: `/v1/webhooks/${account}`, headers: webhooks.headersFor(delivery) };
        arrivals[arrivesIn]?.push(() => cuadre.deliver({ ...webhook, body: delivery.body }));
        told.push(`${round}: ${request.status ?? name}, heard in ${arrivesIn}`);
      }
    }
    if (round < FILES) {
      sendFile(await cuadre.pspReport(account));
      await setTimeout(1_000); // The PSPs' times are whole seconds.
    }
    if (files.length && chance.fraction() < withdrawalRate) {
      const [file] = files.splice(chance.between(0, files.length - 1), 1);
      await cuadre.withdraw(file);
      sendFile(file.report);
    }
    for (const arrive of due) await arrive();
    if (chance.fraction() < 0.8) await cuadre.reconcile();
  }

  await cuadre.passTime("10 minutes");
  await cuadre.lambdas.invoke("recovery", {});
  return cases;
}

/** The payments whose money is wrong with no break, or that have a break although every webhook came. */
async function misjudged(cuadre, cases) {
  // A refund that has stalled is no difference.
  const breaks = await cuadre.sql("SELECT * FROM breaks WHERE status <> 'RESOLVED' AND reason <> 'UNRESOLVED_OUTCOME'");
  const found = [];
  for (const { payment, told } of cases) {
    const [ours, theirs] = await cuadre.bothBalances(payment);
    const reasons = breaks.filter(({ payment_id }) => payment_id === payment.id).map(({ reason }) => reason);
    if (reasons.length ? !told.some((line) => line.endsWith("never")) : ours !== theirs)
      found.push(`${ours} against ${theirs}, [${reasons}] after ${told.join("; ")}`);
  }
  return found;
}

describe.for(ACCOUNTS)("whatever the order of %s's files and webhooks", { timeout: 600_000 }, (account) => {
  test.for([
    ["if files stay", 0],
    ["if files are also withdrawn and sent again", 0.3],
  ])("money is right or has a break at once, %s", async ([, withdrawalRate], { cuadre }) => {
    const cases = await play(cuadre, account, withdrawalRate);
    await cuadre.openBreaks();
    const transfers = await cuadre.count("ledger_transfers");
    await cuadre.reconcile();

    expect(await misjudged(cuadre, cases)).toEqual([]);
    expect(await cuadre.count("ledger_transfers")).toBe(transfers);
  });
});
