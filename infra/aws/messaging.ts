import { Duration, Stack } from "aws-cdk-lib";
import { EventBus } from "aws-cdk-lib/aws-events";
import { PolicyStatement, ServicePrincipal } from "aws-cdk-lib/aws-iam";
import { BlockPublicAccess, Bucket, BucketEncryption, type CfnBucket, HttpMethods } from "aws-cdk-lib/aws-s3";
import {
  type DeadLetterQueue,
  DeduplicationScope,
  FifoThroughputLimit,
  type IQueue,
  Queue,
  QueueEncryption,
} from "aws-cdk-lib/aws-sqs";
import { Construct } from "constructs";
import {
  DELIVERIES_BEFORE_DEAD_LETTER,
  type QueueName,
  queues,
  visibilitySeconds,
} from "../../functions/contract/topology.ts";
import { except } from "./exceptions.ts";
import type { Preset } from "./presets.ts";

export class Messaging extends Construct {
  readonly bus = new EventBus(this, "Bus");

  readonly queues: Record<QueueName, Queue>;
  readonly bucket: Bucket;

  constructor(
    scope: Construct,
    id: string,
    private readonly preset: Preset,
    consoleOrigins: string[],
  ) {
    super(scope, id);
    const names = Object.keys(queues) as QueueName[];
    this.queues = Object.fromEntries(names.map((name) => [name, this.queue(name)])) as Messaging["queues"];

    this.bucket = new Bucket(this, "Settlements", {
      versioned: true,
      encryption: BucketEncryption.S3_MANAGED,
      blockPublicAccess: BlockPublicAccess.BLOCK_ALL,
      enforceSSL: true,
      // The console uploads to a presigned address, and follows the file by its version.
      cors: [
        {
          allowedOrigins: consoleOrigins,
          allowedMethods: [HttpMethods.PUT],
          allowedHeaders: ["content-type"],
          exposedHeaders: ["x-amz-version-id"],
        },
      ],
      lifecycleRules: [{ abortIncompleteMultipartUploadAfter: Duration.days(7) }],
      removalPolicy: preset.removalPolicy,
    });
    except(
      this.bucket,
      "S1",
      "Every version is kept and recorded as it arrives. Reads are for the account's CloudTrail.",
    );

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

  deadLettersOf(queue: Queue): IQueue {
    return (queue.deadLetterQueue as DeadLetterQueue).queue;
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
    const deadLetters = new Queue(this, `${name}-dead-letters`, {
      ...common,
      removalPolicy: this.preset.removalPolicy,
    });

    return new Queue(this, name, {
      ...common,
      visibilityTimeout: Duration.seconds(visibilitySeconds(name)),
      deadLetterQueue: { queue: deadLetters, maxReceiveCount: DELIVERIES_BEFORE_DEAD_LETTER },
    });
  }
}
