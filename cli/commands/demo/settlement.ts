import type { LocalSettings } from "../../../infra/local/home.ts";
import { breakTable } from "../../break-table.ts";
import { uploadText } from "../../client.ts";
import { atPsp } from "../../local-calls.ts";
import { count, print } from "../../output.ts";
import { reconcile } from "./calls.ts";

export async function findDifference(system: LocalSettings): Promise<void> {
  print("\n6. The PSP's settlement file, in which we change 49.99 to 49.09");
  const report = await atPsp(system, "/reports/stripe");
  // The net falls with the gross, as a row that does not add up would be refused.
  const csv = report.replaceAll("49.99", "49.09").replace("48.54", "47.64");
  const file = await uploadText(system, { pspAccount: "stripe", fileName: "today.csv" }, csv);

  const breaks = await reconcile(system);
  print(`   ${count(file.rows, "row")} loaded, ${count(breaks.length, "difference")} found\n`, breakTable(breaks));
}
