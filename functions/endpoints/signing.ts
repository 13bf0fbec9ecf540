// As the Standard Webhooks specification has it: standardwebhooks.com.
import { createHmac } from "node:crypto";

/** Derived, so that the database holds no secret. */
function secretBytes(key: string, endpointId: string, version: number): Buffer {
  return createHmac("sha256", key).update(`${endpointId}:${version}`).digest();
}

export function secretOf(key: string, endpointId: string, version: number): string {
  return `whsec_${secretBytes(key, endpointId, version).toString("base64")}`;
}

/** With several versions of the secret, a receiver that has any of them can verify. */
export function signer(
  key: string,
  endpointId: string,
  versions: number[],
): (eventId: string, body: string) => Record<string, string> {
  const secrets = versions.map((version) => secretBytes(key, endpointId, version));
  return (eventId, body) => {
    const timestamp = String(Math.floor(Date.now() / 1000));
    const signatures = secrets.map((secret) =>
      createHmac("sha256", secret).update(`${eventId}.${timestamp}.${body}`).digest("base64"),
    );
    return {
      "webhook-id": eventId,
      "webhook-timestamp": timestamp,
      "webhook-signature": signatures.map((one) => `v1,${one}`).join(" "),
    };
  };
}
