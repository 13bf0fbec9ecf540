import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { newKey } from "../../functions/access/keys.ts";
import type { LocalMerchant, LocalSettings } from "../../sdk/testing.ts";
import type { AdyenKeys } from "./psp/adyen/notifications.ts";
import type { StripeKeys } from "./psp/stripe/api.ts";

const MERCHANTS = { "shop-1": "stripe", "shop-2": "stripe", "shop-3": "adyen" };

export type { LocalMerchant, LocalSettings };

export interface LocalSecrets {
  /** Tells this home's login and operator from those of another that uses the same database. */
  homeId: string;
  operatorKey: string;
  merchants: LocalMerchant[];
  databasePassword: string;
  stripe: StripeKeys;
  adyen: AdyenKeys;
}

/** Made up on the first start, and the same after that. */
export function localSecrets(home: string): LocalSecrets {
  const file = join(home, "secrets.json");
  if (!existsSync(file)) {
    const random = (): string => randomBytes(24).toString("hex");
    writePrivately(file, {
      homeId: random().slice(0, 8),
      operatorKey: newKey("operator"),
      merchants: Object.entries(MERCHANTS).map(([id, pspAccount]) => ({ id, apiKey: newKey("merchant"), pspAccount })),
      databasePassword: random(),
      stripe: { apiKey: `sk_test_${random()}`, webhookSecret: `whsec_${random()}` },
      adyen: { apiKey: random(), reportsApiKey: random(), hmacKey: random(), merchantAccount: "SimulatedECOM" },
    } satisfies LocalSecrets);
  }
  return JSON.parse(readFileSync(file, "utf8"));
}

export function createHome(home: string): void {
  // It holds keys. A folder that was there already is its owner's to look after.
  if (mkdirSync(home, { recursive: true, mode: 0o700 })) writeFileSync(join(home, ".gitignore"), "*\n");
}

export function writeSettings(home: string, settings: LocalSettings): void {
  writePrivately(join(home, "local.json"), settings);
}

export function readSettings(home: string): LocalSettings | undefined {
  const file = join(home, "local.json");
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
}

export function removeSettings(home: string): void {
  rmSync(join(home, "local.json"), { force: true });
}

/** By renaming, so that a reader never sees half a file. */
function writePrivately(file: string, value: object): void {
  writeFileSync(`${file}.new`, `${JSON.stringify(value, null, 2)}\n`, { mode: 0o600 });
  renameSync(`${file}.new`, file);
}
