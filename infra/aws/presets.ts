import { RemovalPolicy } from "aws-cdk-lib";
import { RetentionDays } from "aws-cdk-lib/aws-logs";

export type PresetName = "production" | "development";

export interface Preset {
  /** Aurora capacity units, of each instance. Without it, they follow from the peak. */
  capacity?: { min: number; max: number };
  /** A reader to fail over to, and a NAT gateway in each zone. */
  isRedundant: boolean;
  /** Dearer capacity, with no charge for each read and write. */
  isIoOptimized: boolean;
  rotatesPasswords: boolean;
  backupDays: number;
  logRetention: RetentionDays;
  removalPolicy: RemovalPolicy;
}

const presets: Record<PresetName, Preset> = {
  production: {
    isRedundant: true,
    isIoOptimized: true,
    rotatesPasswords: true,
    backupDays: 35,
    logRetention: RetentionDays.THREE_MONTHS,
    removalPolicy: RemovalPolicy.RETAIN,
  },
  development: {
    capacity: { min: 0.5, max: 4 },
    isRedundant: false,
    isIoOptimized: false,
    rotatesPasswords: false,
    backupDays: 1,
    logRetention: RetentionDays.ONE_WEEK,
    removalPolicy: RemovalPolicy.DESTROY,
  },
};

export function presetNamed(name: PresetName = "production"): Preset {
  if (!Object.hasOwn(presets, name)) throw new Error(`The preset is production or development, not ${name}.`);
  return presets[name];
}
