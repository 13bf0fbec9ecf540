import { fileURLToPath } from "node:url";
import { CfnParameter, Duration, Stack } from "aws-cdk-lib";
import { ComparisonOperator, TreatMissingData } from "aws-cdk-lib/aws-cloudwatch";
import { EventBus, Rule, RuleTargetInput, Schedule } from "aws-cdk-lib/aws-events";
import { LambdaFunction, SqsQueue } from "aws-cdk-lib/aws-events-targets";
import { Architecture, Runtime } from "aws-cdk-lib/aws-lambda";
import { SqsEventSource } from "aws-cdk-lib/aws-lambda-event-sources";
import { NodejsFunction, type NodejsFunctionProps } from "aws-cdk-lib/aws-lambda-nodejs";
import { Secret } from "aws-cdk-lib/aws-secretsmanager";
import { Queue, QueueEncryption } from "aws-cdk-lib/aws-sqs";
import type { Construct } from "constructs";
import { eventPattern } from "../../../sdk/index.ts";

const TIMEOUT_SECONDS = 60;

/** For a database that lies in a VPC. */
type Network = Pick<NodejsFunctionProps, "vpc" | "vpcSubnets" | "securityGroups">;

export class OrderServiceStack extends Stack {
  constructor(scope: Construct, id: string, network: Network = {}) {
    super(scope, id);
    const parameter = (name: string, description: string): string =>
      new CfnParameter(this, name, { description }).valueAsString;
    const busName = parameter("EventBusName", "The output of that name of Cuadre's stack");
    const merchantId = parameter("MerchantId", "The merchant whose orders these are");
    const secretArn = parameter("SettingsSecretArn", "A secret with the JSON {databaseUrl, apiUrl, apiKey}");

    const common = { encryption: QueueEncryption.SQS_MANAGED, enforceSSL: true };
    const deadLetters = new Queue(this, "DeadLetters", { ...common, retentionPeriod: Duration.days(14) });
    const queue = new Queue(this, "Events", {
      ...common,
      visibilityTimeout: Duration.seconds(6 * TIMEOUT_SECONDS),
      deadLetterQueue: { queue: deadLetters, maxReceiveCount: 5 },
    });
    deadLetters.metricApproximateNumberOfMessagesVisible().createAlarm(this, "DeadLettersAlarm", {
      comparisonOperator: ComparisonOperator.GREATER_THAN_THRESHOLD,
      threshold: 0,
      evaluationPeriods: 1,
      treatMissingData: TreatMissingData.NOT_BREACHING,
    });

    new Rule(this, "Subscription", {
      eventBus: EventBus.fromEventBusName(this, "Bus", busName),
      eventPattern: eventPattern(merchantId),
      targets: [new SqsQueue(queue, { deadLetterQueue: deadLetters })],
    });

    const consumer = new NodejsFunction(this, "Consumer", {
      ...network,
      entry: fileURLToPath(new URL("lambda.ts", import.meta.url)),
      runtime: Runtime.NODEJS_24_X,
      architecture: Architecture.ARM_64,
      memorySize: 256,
      timeout: Duration.seconds(TIMEOUT_SECONDS),
      environment: { SETTINGS_SECRET: secretArn, MERCHANT_ID: merchantId },
      bundling: { externalModules: ["pg-native"] },
    });
    Secret.fromSecretCompleteArn(this, "Settings", secretArn).grantRead(consumer);
    consumer.addEventSource(new SqsEventSource(queue, { reportBatchItemFailures: true, maxConcurrency: 5 }));

    new Rule(this, "CatchUp", {
      schedule: Schedule.rate(Duration.minutes(1)),
      targets: [new LambdaFunction(consumer, { event: RuleTargetInput.fromObject({}) })],
    });
  }
}
