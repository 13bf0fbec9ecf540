import { expect } from "vitest";
import { test } from "../support/cuadre.ts";
import { strangers } from "../support/files.ts";

const reason = "Not worth chasing";

/** Breaks of 10.00, 11.00 and so on, the smallest first. */
async function setUp(cuadre, count, thresholds) {
  await cuadre.ops.put("/books", { writeOffThresholds: thresholds });
  await cuadre.upload(strangers(count));
  const breaks = (await cuadre.openBreaks()).sort((left, right) => left.pspAmount - right.pspAmount);
  return { breaks, fay: await cuadre.operator("fay", "finance"), gus: await cuadre.operator("gus", "finance") };
}

test("a large write-off waits for a second operator, who cannot be the first", async ({ cuadre }) => {
  const { breaks, fay, gus } = await setUp(cuadre, 2, { EUR: 1_000 });
  const writeOff = (by, { id }) => by.post(`/breaks/${id}/write-off`, { reason });

  const asked = await writeOff(fay, breaks[1]);
  expect([asked.status, asked.body.status, await cuadre.balance("write_offs")]).toEqual([202, "OPEN", 0]);
  const path = `/break-actions/${asked.body.evidence.awaitedAction}`;
  expect((await writeOff(fay, breaks[1])).body.evidence.awaitedAction).toBe(asked.body.evidence.awaitedAction);
  expect((await fay.post(`${path}/approve`)).body.code).toBe("second_operator_needed");
  expect((await (await cuadre.operator("sam", "support")).post(`${path}/approve`)).status).toBe(403);
  await cuadre.lambdas.invoke("reconcile", {});
  expect(await cuadre.balance("write_offs")).toBe(0);

  expect((await gus.post(`${path}/approve`)).body).toMatchObject({ status: "COMPLETED", approvedBy: "gus", done: 1 });
  expect([(await gus.post(`${path}/approve`)).status, await cuadre.balance("write_offs")]).toEqual([200, -1_100]);
  expect((await writeOff(fay, breaks[0])).status).toBe(200);
});

test("splitting a sum gains nothing: over a bulk action, one by one, or at once", async ({ cuadre }) => {
  const { breaks, fay, gus } = await setUp(cuadre, 4, { EUR: 2_000 });
  const bulk = { action: "write-off", filter: {}, reason };

  expect((await fay.post("/break-actions", { ...bulk, preview: true })).body.needsApproval).toBe(true);
  const { body: action } = await fay.post("/break-actions", bulk);
  expect([action.status, await cuadre.balance("write_offs")]).toEqual(["AWAITING_APPROVAL", 0]);
  expect((await gus.post(`/break-actions/${action.id}/cancel`, { reason: "Ask the PSP" })).body.status).toBe(
    "CANCELLED",
  );
  expect((await gus.post(`/break-actions/${action.id}/approve`)).status).toBe(409);

  const held = await cuadre.holding("SELECT FROM breaks FOR UPDATE");
  const racing = Promise.all(breaks.slice(0, 2).map(({ id }) => fay.post(`/breaks/${id}/write-off`, { reason })));
  await held.releaseOnceBlocking(2);
  expect((await racing).map(({ status }) => status).sort()).toEqual([200, 202]);
  expect((await fay.post(`/breaks/${breaks[2].id}/write-off`, { reason })).status).toBe(202);
});

test("only an admin sets thresholds, and a currency with none has one of zero", async ({ cuadre }) => {
  const { breaks, fay } = await setUp(cuadre, 1, { USD: 100_000 });

  expect((await fay.put("/books", { writeOffThresholds: {} })).status).toBe(403);
  expect((await fay.post(`/breaks/${breaks[0].id}/write-off`, { reason })).status).toBe(202);
});
