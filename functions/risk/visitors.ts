import { createHmac } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import ipaddr from "ipaddr.js";
import type { RiskRule } from "../contract/rules.ts";
import type { PspServices } from "../psp/calls.ts";

/** Who is at the checkout, as the merchant tells it. */
export type Visitor = Partial<Record<"customerId" | "customer" | keyof typeof SPELLINGS, string>>;

/** The hashes that tries are counted by, and the same in the clear for the lists. See screen_request() in SQL. */
export interface Identity {
  riskKeys?: (number | null)[];
  told?: string;
}

export type RiskKey = () => Promise<string>;

export interface CheckoutServices extends PspServices {
  riskKey: RiskKey;
}

/** One spelling for each, so that a bot gains nothing by another. A connection has a whole /64 of IPv6 addresses. */
const SPELLINGS = {
  customerEmail: (email: string): string =>
    email
      .trim()
      .toLowerCase()
      .replace(/\+[^@]*@/, "@"),
  customerIp(text: string): string {
    const address = ipaddr.process(text.replace("/64", ""));
    return address.kind() === "ipv4" ? String(address) : `${ipaddr.IPv6.networkAddressFromCIDR(`${address}/64`)}/64`;
  },
  deviceId: (id: string): string => id,
};

const HASHED = Object.keys(SPELLINGS) as (keyof typeof SPELLINGS)[];
const PAUSE_MS = 200;
const MOST_PAUSES = 24;

/** 53 bits, which a number holds. */
function keyedHash(key: string, merchantId: string, name: string, value: string): number {
  return Number(createHmac("sha256", key).update(`${merchantId} ${name} ${value}`).digest().readBigUInt64BE() >> 11n);
}

export async function identify(riskKey: RiskKey, merchantId: string, visitor: Visitor): Promise<Identity> {
  const told = Object.fromEntries(HASHED.map((name) => [name, visitor[name] && SPELLINGS[name](visitor[name])]));
  const values = Object.entries({ customerId: visitor.customerId ?? visitor.customer, ...told });
  if (!values.some(([, value]) => value)) return {};

  const key = await riskKey();
  const riskKeys = values.map(([name, value]) => (value ? keyedHash(key, merchantId, name, value) : null));
  return { riskKeys, told: JSON.stringify(told) };
}

function withLists(rule: RiskRule, change: (name: keyof typeof SPELLINGS, value: string) => string): RiskRule {
  const changed = HASHED.filter((name) => rule.when[name]).map((name) => {
    const lists = Object.entries(rule.when[name] ?? {});
    return [
      name,
      Object.fromEntries(lists.map(([test, values]) => [test, values.map((value) => change(name, value))])),
    ];
  });
  return { ...rule, when: { ...rule.when, ...Object.fromEntries(changed) } };
}

export function respelled(rule: RiskRule): RiskRule {
  return withLists(rule, (name, value) => SPELLINGS[name](value));
}

/** Past payments have only hashes, so a preview's lists must too. */
export function hashed(key: string, merchantId: string, rule: RiskRule): RiskRule {
  return withLists(respelled(rule), (name, value) => keyedHash(key, merchantId, name, value).toString(16));
}

/** Claims again while the visitor's earlier tries await the PSP's answer, for up to five seconds. */
export async function inTurn<Claim extends { outcome: string }>(claim: () => Promise<Claim>): Promise<Claim> {
  for (let pauses = 0; ; pauses++) {
    const result = await claim();
    if (result.outcome !== "crowded" || pauses === MOST_PAUSES) return result;
    await sleep(PAUSE_MS);
  }
}
