import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";

export interface LocalMerchant {
  id: string;
  apiKey: string;
  pspAccount: string;
}

/** `<home>/local.json`, which is there while the system runs. */
export interface LocalSettings {
  apiUrl: string;
  pspUrl: string;
  databaseUrl: string;
  operatorKey: string;
  merchants: LocalMerchant[];
  /** For a subscriber's AWS clients. It is good for this run's loopback endpoint only. */
  aws: {
    endpoint: string;
    region: string;
    credentials: { accessKeyId: string; secretAccessKey: string };
    eventBusName: string;
  };
}

export interface RunningCuadre extends LocalSettings {
  /** Ends the system, and deletes all that it stored. */
  stop(): Promise<void>;
}

/** Starts a throwaway system with a simulated PSP, on free ports. It also ends if this process does. */
export async function startCuadre(): Promise<RunningCuadre> {
  const command = join(dirname(createRequire(import.meta.url).resolve("cuadre/package.json")), "cli/cuadre.js");
  const system = spawn(process.execPath, [command, "up", "--temporary", "--port", "0", "--json"], {
    stdio: ["ignore", "pipe", "inherit", "ipc"],
  });
  const exited = once(system, "exit");

  const [settings] = await Promise.race([
    once(createInterface(system.stdout as Readable), "line"),
    exited.then(() => []),
  ]);
  if (!settings) throw new Error("Cuadre did not start. Its own message is above.");
  return {
    ...JSON.parse(settings),
    async stop() {
      system.kill();
      await exited;
    },
  };
}
