import type { Network } from "./network.ts";
import type { Preset } from "./presets.ts";

/** What every part of one Cuadre shares. */
export interface Deployment {
  /** Unique in the account. It is the metrics' dimension, and names whatever CloudFormation will not name itself. */
  name: string;
  preset: Preset;
  /** Payments a second. */
  peak: number;
  network: Network;
}
