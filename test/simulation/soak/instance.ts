// The real handlers in a process that can be killed.
import { startLambdas } from "../../../infra/local/lambdas.ts";
import { setClockAhead } from "../clock.ts";

const lambdas = startLambdas(JSON.parse(process.env.SETTINGS));

process.on("disconnect", process.exit).on("message", async ({ id, name, event, timeoutMs, aheadMs }) => {
  setClockAhead(aheadMs);
  const ending = await lambdas.invoke(name, event, timeoutMs).then(
    (result) => ({ result }),
    (error) => ({ failure: { name: error.name, code: error.code, message: error.stack } }),
  );
  process.send({ id, ...ending });
});
process.send({});
