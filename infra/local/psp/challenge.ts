import { awaitsCustomer, surprises } from "./controls.ts";
import type { Call, Dialect, Reply } from "./dialect.ts";
import { inMajorUnits } from "./money.ts";
import type { Payment } from "./records.ts";

const STYLE =
  "body{font:16px system-ui;max-width:24rem;margin:4rem auto;padding:0 1rem}button{font:inherit;padding:.5rem 1.5rem}";

const STATES_AFTER = { approve: ["captured", "held", "verified"], fail: ["declined"] };

/** Stands in for the shop's page, where a payment names none. */
export const RETURNED = page(200, "<p>Done. You can go back to the shop.</p>");

export function challengeUrl(simulatorUrl: string, { id }: Payment): string {
  return `${simulatorUrl}/challenge/${id}`;
}

/** The bank's page, on which a customer authenticates. */
export function serveChallenge(dialect: Dialect, payment: Payment, { method, body }: Call): Reply {
  const choice = new URLSearchParams(body).get("result") === "approve" ? "approve" : "fail";
  if (!awaitsCustomer(dialect, payment)) {
    // A second click gets where the first would have.
    const isRepeat = method === "POST" && STATES_AFTER[choice].includes(payment.state);
    return isRepeat ? sendBack(dialect, payment) : page(410, "<p>This payment can no longer be confirmed.</p>");
  }
  if (method !== "POST") {
    const buttons =
      '<button name="result" value="approve">Approve</button> <button name="result" value="fail">Fail</button>';
    const currency = payment.currency.replace(/\W/g, "");
    const what = payment.amount
      ? `a payment of ${inMajorUnits(payment.amount, currency)} ${currency}`
      : "that this card may be saved";
    return page(200, `<p>Confirm ${what}.</p><form method="post">${buttons}</form>`);
  }

  return sendBack(dialect, surprises[choice](dialect, payment) as Payment);
}

function sendBack(dialect: Dialect, decided: Payment): Reply {
  if (!decided.returnUrl) return RETURNED;
  const back = new URL(decided.returnUrl);
  for (const [name, value] of Object.entries(dialect.returnQuery(decided))) back.searchParams.set(name, value);
  return { status: 303, body: "", headers: { location: back.href } };
}

function page(status: number, content: string): Reply {
  const body = `<!doctype html><html lang="en"><meta name="viewport" content="width=device-width"><title>Simulated bank</title><style>${STYLE}</style><h1>Simulated bank</h1>${content}`;
  return { status, body, headers: { "content-type": "text/html; charset=utf-8" } };
}
