import type { LocalMerchant, LocalSettings } from "../../infra/local/home.ts";

/** The merchants' API, the operators' and the simulator's controls. */
export class Calls {
  constructor(readonly system: LocalSettings) {}

  asMerchant<Answer>({ apiKey }: LocalMerchant, method: string, path: string, body: object = {}): Promise<Answer> {
    return this.api(apiKey, method, path, body);
  }

  asOperator<Answer>(method: string, path: string, body?: object, key = this.system.operatorKey): Promise<Answer> {
    return this.api(key, method, `/ops${path}`, body);
  }

  async atPsp(path: string, body: object = {}): Promise<string> {
    return textOf(await fetch(`${this.system.pspUrl}/_sim${path}`, { method: "POST", body: JSON.stringify(body) }));
  }

  async upload(pspAccount: string, fileName: string, body: string): Promise<string | null> {
    const { uploadUrl } = await this.asOperator<{ uploadUrl: string }>("POST", "/uploads", { pspAccount, fileName });
    const response = await fetch(uploadUrl, { method: "PUT", body });
    await textOf(response);
    return response.headers.get("x-amz-version-id");
  }

  private async api<Answer>(key: string, method: string, path: string, body?: object): Promise<Answer> {
    const headers = { authorization: `Bearer ${key}`, "idempotency-key": crypto.randomUUID() };
    const response = await fetch(`${this.system.apiUrl}/v1${path}`, { method, headers, body: JSON.stringify(body) });
    return JSON.parse(await textOf(response));
  }
}

/** A decline is part of the week. */
async function textOf(response: Response): Promise<string> {
  const text = await response.text();
  if (!response.ok && response.status !== 402) throw new Error(`The sample data was refused: ${text}`);
  return text;
}
