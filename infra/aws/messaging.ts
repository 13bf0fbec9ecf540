import { Duration, RemovalPolicy, Stack } from "aws-cdk-lib";
import { EventBus } from "aws-cdk-lib/aws-events";
import { PolicyStatement, ServicePrincipal } from "aws-cdk-lib/aws-iam";
import { BlockPublicAccess, Bucket, BucketEncryption, type CfnBucket } from "aws-cdk-lib/aws-s3";
import { DeduplicationScope, FifoThroughputLimit, Queue, QueueEncryption } from "aws-cdk-lib/aws-sqs";
import { Construct } from "constructs";
import {
  DELIVERIES_BEFORE_DEAD_LETTER,
  type QueueName,
  queues,
  visibilitySeconds,
} from "../../functions/contract/topology.ts";

export class Messaging extends Construct {
  readonly bus = new EventBus(this, "Bus");

  readonly queues: Record<QueueName, Queue> = {
    refunds: this.queue("refunds"),
    "settlement-files": this.queue("settlement-files"),
  };

  readonly bucket = new Bucket(this, "Settlements", {
    versioned: true,
    encryption: BucketEncryption.S3_MANAGED,
    blockPublicAccess: BlockPublicAccess.BLOCK_ALL,
    enforceSSL: true,
    removalPolicy: RemovalPolicy.RETAIN,
  });

  constructor(scope: Construct, id: string) {
    super(scope, id);

    // Set on the bucket itself, where CDK's helper would deploy a Lambda of its own to do it. S3 checks the queue's
    // policy as it creates the bucket, so the policy cannot name the bucket.
    const arrivals = this.queues["settlement-files"];
    arrivals.addToResourcePolicy(
      new PolicyStatement({
        principals: [new ServicePrincipal("s3.amazonaws.com")],
        actions: ["sqs:SendMessage"],
        resources: [arrivals.queueArn],
        conditions: { StringEquals: { "aws:SourceAccount": Stack.of(this).account } },
      }),
    );
    this.bucket.node.addDependency(arrivals);
    (this.bucket.node.defaultChild as CfnBucket).notificationConfiguration = {
      queueConfigurations: [{ event: "s3:ObjectCreated:*", queue: arrivals.queueArn }],
    };
  }

  private queue(name: QueueName): Queue {
    const common = {
      encryption: QueueEncryption.SQS_MANAGED,
      enforceSSL: true,
      retentionPeriod: Duration.days(14),
      ...(queues[name].fifo && {
        fifo: true,
        deduplicationScope: DeduplicationScope.MESSAGE_GROUP,
        fifoThroughputLimit: FifoThroughputLimit.PER_MESSAGE_GROUP_ID,
      }),
    };
    const deadLetters = new Queue(this, `${name}-dead-letters`, { ...common, removalPolicy: RemovalPolicy.RETAIN });

    return new Queue(this, name, {
      ...common,
      visibilityTimeout: Duration.seconds(visibilitySeconds(name)),
      deadLetterQueue: { queue: deadLetters, maxReceiveCount: DELIVERIES_BEFORE_DEAD_LETTER },
    });
  }
}
