import { expect } from "vitest";
import { daysFromNow, test } from "./support/cuadre.ts";
import { Wiretap } from "./support/wiretap.ts";

async function fetchReports(cuadre, lambdas = cuadre.lambdas) {
  await cuadre.passTime("10 seconds");
  await lambdas.invoke("fetch-reports", {});
  await cuadre.drain("settlement-files");
  return (await cuadre.ops.get("/settlement-files")).body.data;
}

test("Stripe's reports are run once each, one after another, with the columns that repair an unknown payment", async ({
  cuadre,
  shop,
}) => {
  await cuadre.captured();
  await cuadre.publishReport("stripe");
  expect(await fetchReports(cuadre)).toEqual([]);
  const unknown = await cuadre.unknown();
  await cuadre.publishReport("stripe");
  for (const _ of [1, 2]) await fetchReports(cuadre);

  expect(await fetchReports(cuadre)).toMatchObject([
    { status: "LOADED", rows: 1 },
    { status: "LOADED", rows: 1 },
  ]);
  expect(cuadre.psp.callsTo("POST /v1/reporting/report_runs")).toHaveLength(2);
  expect([await cuadre.reconcile(daysFromNow(10)), (await shop.payment(unknown)).status]).toEqual([[], "CAPTURED"]);
});

test("a download that is redirected or cut short stores nothing, and is tried again", async ({ cuadre }) => {
  const host = new Wiretap(cuadre.cleanup);
  const reportsUrl = await host.start(cuadre.settings.pspUrl);
  const { adyen } = cuadre.aws.secrets.get("psp");
  cuadre.aws.secrets.set("psp", { adyen: { ...adyen, reportsUrl } });
  await cuadre.adyenShop.pay();
  await cuadre.publishReport("adyen");
  const webhook = await cuadre.webhook("REPORT_AVAILABLE");
  for (const _ of [1, 2])
    await cuadre.deliver({ ...webhook, body: webhook.body.replace(cuadre.settings.pspUrl, reportsUrl) });

  const route = "GET /reports/download/MerchantAccount/SimulatedECOM/settlement_detail_report_batch_1.csv";
  host.on(
    route,
    async () => ({ status: 302, headers: { location: `${reportsUrl}/elsewhere` } }),
    async (_, forward) => ({ ...(await forward()), headers: { "content-length": "99999", connection: "close" } }),
  );
  const { lambdas } = await cuadre.anotherInstance();
  const files = [];
  for (const _ of [1, 2, 3, 4]) files.push((await fetchReports(cuadre, lambdas)).length);

  expect([files, host.calls.map((call) => call.route)]).toEqual([
    [0, 0, 1, 1],
    [route, route, route],
  ]);
  expect((await cuadre.ops.get("/report-fetches")).body.data).toMatchObject([{ status: "FETCHED", failure: null }]);
});
