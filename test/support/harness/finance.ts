import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { gunzipSync } from "node:zlib";
import { expect } from "vitest";
import { client } from "../client.ts";
import { PspHarness } from "./psp.ts";

/** Does finance's work: files, runs, breaks and balances. */
export class FinanceHarness extends PspHarness {
  /** By default, into the account that its format belongs to. */
  async upload(content, key = `${content.includes("Gross Currency") ? "adyen" : "stripe"}/report.csv`) {
    return this.#loaded(await this.aws.bucket.put(key, Readable.from([content])));
  }

  /** As an operator does it. */
  async uploadAs(ops, content, request) {
    const { uploadUrl } = (await ops.post("/uploads", { fileName: "report.csv", ...request })).body;
    return this.#loaded((await fetch(uploadUrl, { method: "PUT", body: content })).headers.get("x-amz-version-id"));
  }

  replace({ id, pspAccount }, content) {
    return this.uploadAs(this.ops, content, { pspAccount, replaces: id });
  }

  async #loaded(version) {
    await this.drain("settlement-files");
    return (await this.ops.get(`/settlement-files?version=${version}`)).body.data[0];
  }

  async file({ id }) {
    return (await this.ops.get(`/settlement-files/${id}`)).body;
  }

  async withdraw(file) {
    expect((await this.ops.post(`/settlement-files/${file.id}/withdraw`, { reason: "Wrong file" })).status).toBe(202);
    await this.lambdas.invoke("ingest", {});
    expect((await this.file(file)).status).toBe("WITHDRAWN");
  }

  /** Runs a reconciliation, and returns the breaks that are then unresolved. */
  async reconcile(asOf) {
    const { body: run } = await this.ops.post("/reconciliations", { asOf });
    await this.lambdas.invoke("reconcile", {});
    this.lastRun = (await this.ops.get(`/reconciliations/${run.id}`)).body;
    if (this.lastRun.status !== "COMPLETED") throw new Error(`The run is ${this.lastRun.status}`);
    return (await this.breaks()).filter(({ status }) => status !== "RESOLVED");
  }

  /** Two runs, so that what differs is OPEN. */
  async openBreaks(asOf) {
    await this.reconcile(asOf);
    return this.reconcile(asOf);
  }

  /** With every event sent, and seen by a run. */
  async age(interval) {
    await this.relayAll();
    await this.passTime(interval);
    await this.sql("UPDATE settlement_files SET received_at = received_at - $1::interval", [interval]);
    await this.sql("UPDATE screenings SET created_at = created_at - $1::interval", [interval]);
    await this.reconcile();
  }

  async archiveAfter(interval) {
    await this.age(interval);
    await this.sql("UPDATE archive SET starts_at = now()");
    await this.lambdas.invoke("reconcile", {});
  }

  /** The rows of one kind, as Athena would read them: from each object's latest version. */
  async archived(kind) {
    const folder = join(this.home, "bucket");
    const objects = readdirSync(folder)
      .filter((name) => name.endsWith(".json"))
      .map((name) => JSON.parse(readFileSync(join(folder, name), "utf8")).Records[0])
      .sort((left, right) => left.eventTime.localeCompare(right.eventTime))
      .map(({ s3: { object } }) => [object.key, object.versionId]);
    return [...new Map(objects)]
      .filter(([key]) => key.startsWith(`_archive/${kind}`))
      .flatMap(([, version]) =>
        String(gunzipSync(readFileSync(join(folder, version))))
          .trimEnd()
          .split("\n"),
      )
      .map((line) => JSON.parse(line));
  }

  /** A client with a key of its own. */
  async operator(name, role) {
    return client(`${this.settings.apiUrl}/v1/ops`, (await this.ops.post("/operators", { name, role })).body.apiKey);
  }

  /** The ledger's accounts that are not at zero, as "account currency". */
  async balances(asOf) {
    const { data } = (await this.ops.get(`/balances${asOf ? `?asOf=${asOf}` : ""}`)).body;
    return Object.fromEntries(
      data
        .filter(({ balance }) => balance)
        .map(({ account, currency, balance }) => [`${account} ${currency}`, balance]),
    );
  }

  async batches() {
    return (await this.ops.get("/batches")).body.data;
  }

  async breaks() {
    return (await this.ops.get("/breaks")).body.data;
  }
}
