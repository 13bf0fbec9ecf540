import { randomUUID } from "node:crypto";
import type {
  PutEventsRequestEntry,
  PutEventsResponse,
  PutEventsResultEntry,
  PutRuleRequest,
  PutRuleResponse,
  PutTargetsRequest,
  PutTargetsResponse,
} from "@aws-sdk/client-eventbridge";
import { type EventPattern, matches, readPattern } from "./event-pattern.ts";
import { ACCOUNT } from "./queues.ts";

export class AwsError extends Error {
  constructor(
    readonly type: string,
    message: string,
  ) {
    super(message);
  }
}

interface Rule {
  pattern: EventPattern;
  /** Queues' names, by target id. */
  targets: Map<string | undefined, string>;
}

/** EventBridge's classic bus, with rules that lead to queues. Like the real one, it keeps no event. */
export class Bus {
  name = "cuadre";
  readonly subscribers: ((entry: PutEventsRequestEntry) => void)[] = [];
  /** Returns an error code to fail a single entry inside a 200. */
  screen: (entry: PutEventsRequestEntry) => Promise<string | undefined> | string | undefined = () => undefined;
  private readonly rules = new Map<string | undefined, Rule>();

  constructor(
    private readonly region: string,
    private readonly sendToQueue: (name: string, body: string) => Promise<void>,
  ) {}

  describe({ Name = "default" }: { Name?: string }): object {
    if (Name !== this.name) throw new AwsError("ResourceNotFoundException", `Event bus ${Name} does not exist.`);
    return { Name };
  }

  putRule({ EventBusName, Name, EventPattern = "", State = "ENABLED" }: PutRuleRequest): PutRuleResponse {
    this.describe({ Name: EventBusName });
    const pattern = readPattern(EventPattern);
    if (!pattern) throw new AwsError("InvalidEventPatternException", "Locally, a pattern can only list exact values.");
    if (State !== "ENABLED") throw new AwsError("ValidationException", "Locally, a rule is always enabled.");

    this.rules.set(Name, { pattern, targets: this.rules.get(Name)?.targets ?? new Map() });
    return { RuleArn: `arn:aws:events:${this.region}:${ACCOUNT}:rule/${this.name}/${Name}` };
  }

  putTargets({ EventBusName, Rule, Targets = [] }: PutTargetsRequest): PutTargetsResponse {
    this.describe({ Name: EventBusName });
    const rule = this.rules.get(Rule);
    if (!rule) throw new AwsError("ResourceNotFoundException", `Rule ${Rule} does not exist.`);

    for (const { Id, Arn = "", ...settings } of Targets) {
      const queue = /^arn:aws:sqs:[^:]*:\d+:([\w-]+)$/.exec(Arn)?.[1];
      if (!queue || Object.keys(settings).length > 0) {
        throw new AwsError("ValidationException", "Locally, a target is an Id and the Arn of a standard queue.");
      }
      rule.targets.set(Id, queue);
    }
    return { FailedEntryCount: 0, FailedEntries: [] };
  }

  async put({ Entries }: { Entries: PutEventsRequestEntry[] }): Promise<PutEventsResponse> {
    if (Entries.length < 1 || Entries.length > 10) throw new AwsError("ValidationException", "Send 1 to 10 entries.");

    const results: PutEventsResultEntry[] = [];
    for (const entry of Entries) {
      const ErrorCode = await this.screen(entry);
      const EventId = randomUUID();
      results.push(ErrorCode ? { ErrorCode } : { EventId });
      // AWS accepts, and loses, an entry for a bus that does not exist.
      if (!ErrorCode && entry.EventBusName === this.name) await this.route(EventId, entry);
    }
    return { FailedEntryCount: results.filter(({ ErrorCode }) => ErrorCode).length, Entries: results };
  }

  private async route(id: string, entry: PutEventsRequestEntry): Promise<void> {
    for (const receive of this.subscribers) receive(entry);

    const event = {
      version: "0",
      id,
      "detail-type": entry.DetailType,
      source: entry.Source,
      account: ACCOUNT,
      time: new Date(Date.now()).toISOString().replace(/\.\d+/, ""),
      region: this.region,
      resources: entry.Resources ?? [],
      detail: JSON.parse(entry.Detail ?? "{}"),
    };
    for (const { pattern, targets } of this.rules.values()) {
      if (!matches(pattern, event)) continue;
      // As on AWS, the publisher never hears of a target that is gone.
      for (const queue of targets.values()) await this.sendToQueue(queue, JSON.stringify(event)).catch(() => {});
    }
  }
}
