import { expect } from "vitest";
import { readGauges } from "../../functions/reporting/overview.ts";
import { ACCOUNTS, test } from "../support/cuadre.ts";

const DAY = 86_400;
const dueSoon = async (cuadre) => (await readGauges(cuadre.lambdas.runtimes.monitor.db)).DisputesDueSoon;

test.for(ACCOUNTS)(
  "disputes at %s are listed by their deadline, with an alarm until they are answered",
  async (account, { cuadre }) => {
    const shop = cuadre.shopAt(account);
    const listed = async (query) => (await shop.get(`/disputes?${query}`)).body;
    const [urgent, later] = [await cuadre.captured({}, account), await cuadre.captured({}, account)];
    await cuadre.surprise(urgent, "dispute", { secondsToRespond: 2 * DAY });
    await cuadre.hearAll();
    await cuadre.surprise(later, "dispute", { secondsToRespond: 9 * DAY });
    await cuadre.hearAll();

    const { data, nextCursor } = await listed("status=AWAITS_RESPONSE&limit=1");
    expect(data).toMatchObject([{ orderId: urgent.orderId, status: "OPEN", pspUrl: expect.stringMatching(/^http/) }]);
    expect(data[0].explanation).toMatch(/did not make the payment|Fraudulent use/);
    expect(Math.round((Date.parse(data[0].respondBy) - Date.now()) / 1000 / DAY)).toBe(2);
    expect((await listed(`status=AWAITS_RESPONSE&cursor=${nextCursor}`)).data).toMatchObject([{ paymentId: later.id }]);
    expect([(await listed("status=OPEN")).data, (await listed("status=WON")).data]).toMatchObject([
      [{ paymentId: later.id }, { paymentId: urgent.id }],
      [],
    ]);
    expect([await dueSoon(cuadre), (await cuadre.otherShop.get("/disputes")).body.data]).toEqual([1, []]);

    // Adyen's notice of the chargeback is dated two seconds ahead, and the answer must be later.
    for (const _ of [1, 2]) await cuadre.surprise(urgent, "move-dispute", { status: "under_review" });
    await cuadre.hearAll();
    expect([await dueSoon(cuadre), (await cuadre.ops.get("/disputes?status=AWAITS_RESPONSE")).body.data]).toMatchObject(
      [0, [{ paymentId: later.id }]],
    );
    expect((await listed("status=pending")).field).toBe("status");
  },
);
