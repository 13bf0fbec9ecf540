// Runs the benchmarks that main.ts names. Its standard output takes the handlers' logs.
import { Cleanup } from "../../infra/local/cleanup.ts";
import { benchmarks } from "./benchmarks.ts";
import { storeHistory } from "./history.ts";
import { secondsFor } from "./measure.ts";
import { startProcess, startRig, startServer } from "./rig.ts";

const WITH_SIMULATOR = ["flashSale", "lifeVsPayment", "keptVsStored"];

async function step(title, work) {
  console.error(`${title} took ${Math.round(await secondsFor(work))} s.`);
}

// Stripe's SDK takes a stack trace for each call, and a bundle on Lambda has no source map to apply to it.
process.setSourceMapsEnabled(false);

const lasting = new Cleanup();
for (const signal of ["SIGINT", "SIGTERM", "disconnect"])
  process.on(signal, () => lasting.run().finally(() => process.exit(1)));

const figures = {};
try {
  const [serverUrl, stubsUrl] = [await startServer(lasting), await startProcess(lasting, "stubs.ts")];
  let full;
  async function fullRig() {
    if (full) return full;
    full = await startRig(lasting, serverUrl, stubsUrl);
    await step("Storing two million payments", () => storeHistory(full));
    return full;
  }

  for (const name of process.argv.slice(2)) {
    const cleanup = new Cleanup();
    await step(name, async () => {
      const rig = await startRig(cleanup, serverUrl, WITH_SIMULATOR.includes(name) ? undefined : stubsUrl);
      Object.assign(figures, await benchmarks[name]({ cleanup, rig, fullRig, serverUrl, stubsUrl }));
      await rig.requireInvariants();
    }).finally(cleanup.run);
  }
  if (full) await step("Checking the full database", full.requireInvariants);
} finally {
  await lasting.run();
}
process.send(figures, () => process.exit());
