import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { freePort, LOOPBACK } from "../../infra/local/http.ts";
import { folderOf } from "../../infra/local/programs.ts";

export const REDIS = {
  title: "Redis",
  executable: "redis-server",
  oldestVersion: 6,
  packages: { apt: "redis-server", brew: "redis", conda: "redis-server" },
};

export async function startRedis(port) {
  port ??= await freePort();
  const settings = ["--bind", LOOPBACK, "--port", port, "--save", "", "--appendonly", "no"];
  const server = spawn(join(await folderOf(REDIS), REDIS.executable), settings, {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(server, "exit");
  await new Promise((ready, fail) => {
    server.stdout.on("data", (text) => /Ready to accept/.test(text) && ready());
    exited.then(() => fail(new Error("Redis did not start")), fail);
  });
  return {
    port,
    url: `redis://${LOOPBACK}:${port}`,
    server,
    kill: () => Promise.all([server.kill("SIGKILL"), exited]),
  };
}
