import { Duration } from "aws-cdk-lib";
import { TreatMissingData } from "aws-cdk-lib/aws-cloudwatch";
import { SnsAction } from "aws-cdk-lib/aws-cloudwatch-actions";
import type { Function as LambdaFunction } from "aws-cdk-lib/aws-lambda";
import { FilterPattern } from "aws-cdk-lib/aws-logs";
import { Topic } from "aws-cdk-lib/aws-sns";
import { Construct } from "constructs";

const UNSENT_SECONDS = "$.oldestUnsentSeconds";

export class Alarms extends Construct {
  readonly topic = new Topic(this, "Topic");

  constructor(scope: Construct, id: string, relay: LambdaFunction) {
    super(scope, id);

    relay.logGroup
      .addMetricFilter("OldestUnsent", {
        filterPattern: FilterPattern.numberValue(UNSENT_SECONDS, ">=", 0),
        metricNamespace: this.node.path,
        metricName: "OldestUnsentSeconds",
        metricValue: UNSENT_SECONDS,
      })
      .metric({ statistic: "Maximum", period: Duration.minutes(5) })
      .createAlarm(this, "OutboxStuck", {
        alarmDescription: "An event or a refund has not left the outbox for five minutes, or no relay is running.",
        threshold: 300,
        evaluationPeriods: 1,
        treatMissingData: TreatMissingData.BREACHING,
      })
      .addAlarmAction(new SnsAction(this.topic));
  }
}
