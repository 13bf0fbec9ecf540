import { Readable } from "node:stream";
import { IBAN } from "../../infra/local/psp/bank.ts";
import { stripeReport } from "../../infra/local/psp/stripe/reports.ts";

/** Brings the PSPs' reports and the bank's statements to the bucket, makes mistakes with them, and takes those back sooner or later. */
export class Finance {
  #reports = [];
  #statements = [];
  #unconfirmed = [];
  #toWithdraw = [];
  #isLinked = false;

  constructor(world, operate) {
    Object.assign(this, { world, operate });
  }

  async uploadReports() {
    const { chance, judge, psps } = this.world;
    for (const { name, dialect, books } of psps.accounts) {
      const batch = books.closeBatch();
      judge.sawBatch(name, batch);
      chance.note(`a settlement file of ${name}, with ${batch.length} rows`);
      const report = { account: name, content: dialect.report(batch) };
      this.#reports.push(report);
      const version = await this.#put(report);

      if (chance.strikes("settlement file sent again")) await this.#put(chance.recent(this.#reports));
      if (chance.strikes("right file withdrawn")) {
        this.#toWithdraw.push(version);
        await this.#put(report);
      }
      for (const [mistake, fileOf] of Object.entries(MISTAKES)) {
        const file = batch.length > 0 && fileOf(report, batch);
        if (file && chance.strikes(mistake)) this.#toWithdraw.push(await this.#put(file));
      }
    }
  }

  /** They come late, out of order and twice. */
  async uploadStatements() {
    const { chance, psp } = this.world;
    const link = { number: IBAN, pspAccounts: ["adyen", "stripe"] };
    for (let tries = 0; tries < 20 && !this.#isLinked; tries++)
      this.#isLinked = Boolean((await this.operate("PUT", "/bank-accounts/main", link))?.name);
    this.#statements.push({ account: "bank/main", content: psp.bank.statement() });

    for (const statement of this.#isLinked ? this.#statements.splice(0) : []) {
      chance.note("a bank statement");
      if (chance.strikes("statement withdrawn")) this.#toWithdraw.push(await this.#put(statement));
      if (chance.strikes("statement late")) this.#statements.push(statement);
      else this.#unconfirmed.push({ statement, version: await this.#put(statement) });
    }
  }

  /** One that overtook another can look like a correction until the other has come. */
  async resendRefusedStatements() {
    for (const sent of this.world.chance.isCalm ? this.#unconfirmed.splice(0) : []) {
      const { status } = (await this.#fileOf(sent.version)) ?? {};
      if (status === "REJECTED") sent.version = await this.#put(sent.statement);
      if (status !== "LOADED") this.#unconfirmed.push(sent);
    }
  }

  /** Cuadre does not guess between Stripe's payouts of one amount, so a person must. */
  async matchEqualPayouts() {
    const { data = [] } =
      (this.world.chance.isCalm && (await this.operate("GET", "/payouts?pspAccount=stripe&limit=200"))) || {};
    for (const { id, amount, currency, bankStatus } of data) {
      const hasTwin = data.some((other) => other.id !== id && other.amount === amount && other.currency === currency);
      if (bankStatus !== "IN_TRANSIT" || !hasTwin) continue;
      const { candidates, entries } = await this.operate("GET", `/payouts/${id}`);
      const entry = !entries.length && candidates.find((candidate) => candidate.amount === amount);
      if (entry) await this.operate("POST", `/payouts/${id}/match`, { entryId: entry.id, reason: "The same amount" });
    }
  }

  /** A request that fails is made again next time. */
  async takeBackMistakes() {
    const { chance } = this.world;
    for (const version of this.#toWithdraw.splice(0)) {
      const isNoticed = chance.isCalm || chance.fraction() < 0.5;
      const file = isNoticed && (await this.#fileOf(version));
      if (file?.status === "REJECTED") continue;
      if (file) chance.note(`finance withdraws ${file.key}`);
      const answer = file && (await this.operate("POST", `/settlement-files/${file.id}/withdraw`, { reason: "Wrong" }));
      if (!answer?.withdrawal) this.#toWithdraw.push(version);
    }
  }

  async #fileOf(version) {
    return (await this.operate("GET", `/settlement-files?version=${version}`))?.data?.[0];
  }

  #put({ account, content }) {
    return this.world.aws.bucket.put(`${account}/${this.#reports.length}.csv`, Readable.from([content]));
  }
}

const MISTAKES = {
  "file uploaded to the wrong account": ({ account, content }) => ({
    account: account === "adyen" ? "stripe" : "adyen",
    content,
  }),

  "edited copy uploaded": ({ account }, batch) =>
    account === "stripe" && {
      account,
      content: stripeReport([
        { id: `po_edited_${batch[0].id}`, entries: batch.map((row) => ({ ...row, fee: row.fee + 100 })) },
      ]),
    },

  "file of invented rows uploaded"({ account }, [{ id, news }]) {
    const { id: reference, currency } = news.payment;
    const rows = [`${id},FEE,3`, `${id},PAYOUT,50`, `${id},CHARGE,7`, `${reference},REFUND,13`];
    const lines = rows.map((row) => `${row},${currency},${new Date(Date.now()).toISOString()}\n`);
    return { account, content: `psp_reference,type,amount,currency,created_at\n${lines.join("")}` };
  },
};
