import { Duration, Stack } from "aws-cdk-lib";
import { Role, ServicePrincipal } from "aws-cdk-lib/aws-iam";
import { SqsEventSource } from "aws-cdk-lib/aws-lambda-event-sources";
import { Schedule, ScheduleExpression, ScheduleTargetInput } from "aws-cdk-lib/aws-scheduler";
import { LambdaInvoke } from "aws-cdk-lib/aws-scheduler-targets";
import { Construct } from "constructs";
import { sizesFor } from "../../functions/contract/sizes.ts";
import { type QueueName, queues, schedules } from "../../functions/contract/topology.ts";
import { except } from "./exceptions.ts";
import type { Functions } from "./functions.ts";
import type { Messaging } from "./messaging.ts";

/** What invokes a function without a request: the queues' pollers and the schedules. */
export class Triggers extends Construct {
  constructor(scope: Construct, id: string, functions: Functions["byName"], messaging: Messaging, peak: number) {
    super(scope, id);

    for (const [name, { consumer }] of Object.entries(queues)) {
      const queue = messaging.queues[name as QueueName];
      const maxConcurrency = sizesFor(peak).consumers[name as QueueName];
      functions[consumer].addEventSource(new SqsEventSource(queue, { batchSize: 1, maxConcurrency }));
    }

    // Lambda has retries of its own. The daily run needs them, and these are never worth starting late.
    for (const name of ["relay", "dispatcher", "recovery", "monitor"] as const) {
      functions[name].configureAsyncInvoke({ retryAttempts: 0, maxEventAge: Duration.minutes(1) });
    }

    const role = new Role(this, "Scheduler", {
      assumedBy: new ServicePrincipal("scheduler.amazonaws.com", {
        conditions: { StringEquals: { "aws:SourceAccount": Stack.of(this).account } },
      }),
    });
    except(role, "IAM5", "CDK grants each scheduled function together with its versions.");

    for (const [name, { target, dailyAtUtcHour: hour, input = {} }] of Object.entries(schedules)) {
      const isDaily = hour !== undefined;
      new Schedule(this, name, {
        schedule: isDaily
          ? ScheduleExpression.cron({ hour: String(hour), minute: "0" })
          : ScheduleExpression.rate(Duration.minutes(1)),
        // A missed minute is made up by the next one.
        target: new LambdaInvoke(functions[target], {
          role,
          input: ScheduleTargetInput.fromObject(input),
          retryAttempts: isDaily ? 185 : 0,
        }),
      });
    }
  }
}
