import { createWriteStream } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { verifyPack } from "../../functions/closing/verify.ts";
import { scalar } from "../../functions/platform/database.ts";
import { scratchDirectory } from "../../infra/local/scratch.ts";
import { IBAN } from "../support/banks.ts";
import { camt, camtBalance, camtEntry } from "../support/statements.ts";
import { secondsFor } from "./measure.ts";
import { bundledHandlers, MERCHANTS, startRig } from "./rig.ts";

const MONTH = "2026-04";

// A charge's transfer for each payment, spread over the month. Those of its last two days have no line yet.
const monthOf = (payments) => `
  INSERT INTO payments (id, amount, captured_amount, created_at, captured_at, merchant_id, psp_account, order_id, part, currency, status,
                        psp_reference, metadata)
  SELECT (lpad(to_hex(n), 8, '0') || substr(md5(n::text), 9))::uuid, 1000 + n % 9000, 1000 + n % 9000, at, at, 'merchant-' || n % ${MERCHANTS},
         'stripe', 'order-' || n, '', 'EUR', 'CAPTURED', 'pi_' || n, '{}'
    FROM generate_series(0, ${payments - 1}) n, LATERAL (SELECT timestamptz '${MONTH}-01Z' + n * interval '720 hours' / ${payments} AS at) time;
  INSERT INTO ledger_transfers (posted_at, amount, payment_id, cause, debit_account, credit_account, currency)
  SELECT captured_at, amount, id, 'charge:' || id, 'psp:stripe', 'merchant:' || merchant_id, 'EUR' FROM payments ORDER BY id;
  INSERT INTO awaited_records SELECT id, captured_at, false, psp_account FROM payments WHERE captured_at >= '${MONTH}-29Z';
  TRUNCATE ledger_checkpoints`;

async function ops({ call, settings }, method, path, body) {
  const answer = await call(
    method,
    `/v1/ops${path}`,
    { authorization: `Bearer ${settings.operatorKey}` },
    JSON.stringify(body),
  );
  if (answer.statusCode >= 300) throw new Error(`${path} got ${answer.body}`);
  return JSON.parse(answer.body);
}

async function timeClose(cleanup, serverUrl, payments) {
  const rig = await startRig(cleanup, serverUrl);
  await rig.owner.query(monthOf(payments));
  await rig.owner.query("VACUUM ANALYZE");
  await ops(rig, "POST", "/reconciliations", {});
  await rig.lambdas.invoke("reconcile", {});
  await rig.owner.query("CHECKPOINT");
  const peakMbOf = await bundledHandlers(cleanup, rig, ["reconcile"]);

  const { id } = await ops(rig, "POST", `/months/${MONTH}/close`, { carryOver: "The last files have not come" });
  let peakMb;
  const seconds = await secondsFor(async () => {
    peakMb = await peakMbOf("reconcile", {});
  });

  const folder = await scratchDirectory(cleanup);
  for (const { name, downloadUrl } of (await ops(rig, "GET", `/closes/${id}/files`)).data) {
    await pipeline((await fetch(downloadUrl)).body, createWriteStream(join(folder, name)));
  }
  const verifySeconds = await secondsFor(async () => {
    const { faults, manifest } = await verifyPack(folder);
    if (faults.length || manifest.files[0].rows !== payments) throw new Error(`The pack is wrong: ${faults}`);
  });
  return { seconds, peakMb, verifySeconds };
}

/** From the request to the last file of the pack, with its run. */
export async function close({ cleanup, serverUrl }) {
  const [small, large] = [await timeClose(cleanup, serverUrl, 200_000), await timeClose(cleanup, serverUrl, 2_000_000)];
  return {
    closeTenfoldTime: large.seconds / small.seconds,
    closePeakMb: large.peakMb,
    closeSeconds: large.seconds,
    smallCloseSeconds: small.seconds,
    smallClosePeakMb: small.peakMb,
    verifySeconds: large.verifySeconds,
  };
}

/** A month of customers' transfers of 1.00, each with an invoice number. */
function* statementOf(entries) {
  const balances = [camtBalance("OPBD", "0.00", "2026-03-31"), camtBalance("CLBD", `${entries}.00`, "2026-04-30")];
  const [head, tail] = camt([...balances, "ENTRIES"]).split("ENTRIES");
  yield head;
  for (let first = 0; first < entries; first += 1_000) {
    const day = `${MONTH}-${String(1 + Math.floor((30 * first) / entries)).padStart(2, "0")}`;
    const told = (n) =>
      `<NtryDtls><TxDtls><RmtInf><Ustrd>Invoice INV-${100_000 + first + n} thank you</Ustrd></RmtInf></TxDtls></NtryDtls>`;
    yield Array.from({ length: 1_000 }, (_, n) => camtEntry("1.00", told(n), { day })).join("\n");
  }
  yield tail;
}

/** From the bucket to LOADED. */
export async function statement({ cleanup, serverUrl }) {
  async function timeLoad(entries) {
    const rig = await startRig(cleanup, serverUrl);
    const peakMbOf = await bundledHandlers(cleanup, rig, ["ingest"]);
    await ops(rig, "PUT", "/bank-accounts/main", { number: IBAN, pspAccounts: ["stripe"] });
    await rig.aws.bucket.put("bank/main/april.xml", statementOf(entries));
    let peakMb;
    const seconds = await secondsFor(() =>
      rig.aws.queues.consume("settlement-files", 0, async (event) => {
        peakMb = await peakMbOf("ingest", event);
      }),
    );
    if ((await scalar(rig.owner, "SELECT row_count FROM settlement_files")) !== entries)
      throw new Error("It did not load");
    return { seconds, peakMb };
  }
  const [small, large] = [await timeLoad(100_000), await timeLoad(1_000_000)];
  return {
    statementTenfoldTime: large.seconds / small.seconds,
    statementSeconds: large.seconds,
    statementPeakMb: large.peakMb,
  };
}
