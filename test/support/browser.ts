import { join } from "node:path";
import { folderOf } from "../../infra/local/programs.ts";

const CHROMIUM = {
  title: "Chromium",
  executable: "chromium",
  oldestVersion: 120,
  packages: { apt: "chromium", brew: "--cask chromium", conda: "chromium" },
};

export async function browserPath() {
  return process.env.CUADRE_BROWSER ?? join(await folderOf(CHROMIUM), CHROMIUM.executable);
}
