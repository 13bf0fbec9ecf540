import { pipeline } from "node:stream/promises";
import { DateTime } from "luxon";
import { accessTo, askOperatorApi, type Target } from "../client.ts";
import { BadInput } from "../output.ts";

interface Options extends Target {
  month?: string;
  from?: string;
  to?: string;
}

export async function journal(options: Options): Promise<void> {
  const query = new URLSearchParams(daysOf(options));
  const system = accessTo(options);

  async function* pages(): AsyncGenerator<string> {
    let page = await askOperatorApi(system, `/v1/ops/journal?${query}`);
    if (page.headers.get("journal-final") !== "true")
      console.error("The period has not ended, so it may get more transfers.");
    for (;;) {
      yield await page.text();
      const next = /^<(.+)>/.exec(page.headers.get("link") ?? "")?.[1];
      if (!next) return;
      page = await askOperatorApi(system, next);
    }
  }
  await pipeline(pages(), process.stdout, { end: false });
}

function daysOf({ month = "", from, to }: Options): { from: string; to: string } {
  if (from && to) return { from, to };
  const first = DateTime.fromFormat(month, "yyyy-MM");
  if (!first.isValid) throw new BadInput("Give --month, such as 2027-01, or both --from and --to.");
  return { from: first.toISODate(), to: first.endOf("month").toISODate() };
}
