import { fault, findsNothing, gate, Wiretap } from "../support/wiretap.ts";

const SHORT_TIMEOUT_MS = 60;
const CALLS = ["charge", "submitDetails", "capture", "cancel", "refund", "findCharge", "findRefund"].concat([
  "createCustomer",
  "saveMethod",
  "finishSaving",
  "forgetMethod",
]);

const hang = () => new Promise(() => {});
export const garbled = async () => ({ status: 200, body: '{"id":"pi_' });
export const badGateway = async () => ({ status: 502, body: "<html>Bad Gateway</html>" });

const adyenError = (status, errorCode, errorType, headers) => async () => ({
  status,
  headers,
  body: JSON.stringify({ status, errorCode, errorType }),
});

// What each PSP may answer to a sound request that it has not carried out.
export const DOCUMENTED_ERRORS = {
  stripe: [
    fault.status(401, { type: "invalid_request_error", code: "api_key_expired" }),
    fault.status(403, { type: "invalid_request_error" }),
    fault.status(409, { type: "invalid_request_error", code: "idempotency_key_in_use" }),
    fault.status(424),
    fault.status(429, { type: "invalid_request_error", code: "lock_timeout" }),
    fault.status(500),
  ],
  adyen: [
    adyenError(401, "000", "security"),
    adyenError(403, "010", "security"),
    adyenError(408, "000", "internal"),
    adyenError(409, "704", "validation", { "transient-error": "true" }),
    adyenError(422, "704", "validation"),
    adyenError(500, "903", "internal"),
    adyenError(503, "703", "internal", { "transient-error": "true" }),
  ],
};

// Adyen's own examples of a payment's result leave these out.
const bare = fault.rewrite((answer) =>
  answer.resultCode ? { ...answer, merchantReference: undefined, amount: undefined } : answer,
);

/** Our id of the payment that this call charges, if it is a charge. */
export function chargedIn({ route, body }) {
  if (route === "POST /v1/payment_intents") return new URLSearchParams(body).get("metadata[cuadre_payment_id]");
  return route === "POST /v72/payments" ? JSON.parse(body).reference : undefined;
}

/** The way from the real adapter to the simulated PSP, and all that can go wrong on it. */
export class Network {
  /** Requests that their sender has given up on, and that have yet to reach the PSP. */
  inFlight = [];
  downUntil = 0;
  downAccounts = ["stripe"];
  #meddle;

  constructor(cleanup, chance, onCharge) {
    this.chance = chance;
    this.wiretap = new Wiretap(cleanup, (call, send) => {
      this.wiretap.calls.length = 0;
      return this.#meddle(call, () => send().finally(() => onCharge(chargedIn(call))));
    });
  }

  /** `psp` with each of its calls staged and exposed to faults. */
  adapter(stage, account, psp) {
    const exposed = (name) => [
      name,
      (...args) =>
        stage.call("PSP call", name, () =>
          this.#expose(account, name === "findCharge" && args[1] ? "retrieveCharge" : name, args.at(-1), (deadline) =>
            psp[name](...args.slice(0, -1), deadline),
          ),
        ),
    ];
    return { ...psp, ...Object.fromEntries(CALLS.filter((name) => psp[name]).map(exposed)) };
  }

  async #expose(account, name, deadline, call) {
    this.#meddle = (_, forward) => forward();
    if (deadline <= Date.now()) return call(deadline);

    const strikes = (what) => this.chance.strikes(what, name);
    const silently = async (meanwhile) => {
      const done = gate();
      this.#meddle = (_, forward) => Promise.resolve(meanwhile(forward)).then(done.open).then(hang);
      const outcome = await call(Date.now() + SHORT_TIMEOUT_MS);
      await done.opened;
      return outcome;
    };

    if (Date.now() < this.downUntil && this.downAccounts.includes(account)) this.#meddle = fault.status(503);
    else if (strikes("PSP request lost")) return silently(() => {});
    else if (strikes("PSP answer lost")) return silently((forward) => forward());
    else if (strikes("PSP request slow, landing after the timeout"))
      return silently((forward) => this.inFlight.push(forward));
    else if (strikes("PSP answer garbled")) this.#meddle = fault.after(garbled);
    else if (strikes("PSP answer replaced by a 5xx")) this.#meddle = fault.after(badGateway);
    else if (strikes("PSP throttling")) this.#meddle = fault.status(429);
    else if (strikes("PSP error of a documented kind")) this.#meddle = this.chance.oneOf(DOCUMENTED_ERRORS[account]);
    else if (
      account === "adyen" &&
      ["charge", "submitDetails"].includes(name) &&
      strikes("PSP answer without its optional fields")
    )
      this.#meddle = bare;
    else if (name.startsWith("find") && strikes("PSP lookup lagging")) this.#meddle = findsNothing;
    else if (strikes("PSP connection reset")) {
      const faults = [fault.after(fault.reset), fault.status(429)];
      this.#meddle = (...args) => faults.shift()(...args);
    }
    return call(deadline);
  }
}
