import { Duration, Size, Stack } from "aws-cdk-lib";
import * as ec2 from "aws-cdk-lib/aws-ec2";
import { Grant } from "aws-cdk-lib/aws-iam";
import * as lambda from "aws-cdk-lib/aws-lambda";
import { LogGroup, RetentionDays } from "aws-cdk-lib/aws-logs";
import type { ISecret } from "aws-cdk-lib/aws-secretsmanager";
import { Trigger } from "aws-cdk-lib/triggers";
import { Construct } from "constructs";
import { type Access, type FunctionName, functions } from "../../functions/contract/topology.ts";
import { codeOf, handlerOf } from "./bundle.ts";
import type { Cache } from "./cache.ts";
import type { Database } from "./database.ts";
import type { Messaging } from "./messaging.ts";
import type { Secrets } from "./secrets.ts";

interface FunctionsProps {
  vpc: ec2.IVpc;
  database: Database;
  cache: Cache;
  messaging: Messaging;
  secrets: Secrets;
}

/** The topology's Lambdas. The migrator runs at each deployment that changes it, before the others are updated. */
export class Functions extends Construct {
  readonly byName: Record<FunctionName, lambda.Function>;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: FunctionsProps,
  ) {
    super(scope, id);
    const { vpc, database } = props;

    const viaProxy = new ec2.SecurityGroup(this, "ViaProxy", { vpc });
    const viaWriter = new ec2.SecurityGroup(this, "ViaWriter", { vpc });
    viaProxy.connections.allowTo(database.proxy, ec2.Port.POSTGRES);
    viaWriter.connections.allowTo(database.cluster, ec2.Port.POSTGRES);

    const names = Object.keys(functions) as FunctionName[];
    this.byName = Object.fromEntries(
      names.map((name) => [
        name,
        name === "migrate"
          ? this.create(name, viaWriter, database.writerUrl)
          : this.create(name, viaProxy, database.proxyUrl),
      ]),
    ) as Record<FunctionName, lambda.Function>;

    const { migrate, ...others } = this.byName;
    // The proxy's certificate is public, but the writer's comes from the RDS authority, which Node does not load.
    migrate.addEnvironment("NODE_EXTRA_CA_CERTS", "/var/runtime/ca-cert.pem");
    new Trigger(this, "Migrations", {
      handler: migrate,
      timeout: Duration.seconds(functions.migrate.timeoutSeconds),
      executeAfter: [database.cluster],
      executeBefore: Object.values(others),
    });
  }

  private create(name: FunctionName, securityGroup: ec2.ISecurityGroup, databaseUrl: string): lambda.Function {
    const { timeoutSeconds, memoryMb, diskMb = 512, uses } = functions[name];
    const fn = new lambda.Function(this, name, {
      runtime: lambda.Runtime.NODEJS_24_X,
      architecture: lambda.Architecture.ARM_64,
      code: codeOf(name),
      handler: handlerOf(name),
      timeout: Duration.seconds(timeoutSeconds),
      memorySize: memoryMb,
      ephemeralStorageSize: Size.mebibytes(diskMb),
      vpc: this.props.vpc,
      securityGroups: [securityGroup],
      logGroup: new LogGroup(this, `${name}-logs`, { retention: RetentionDays.THREE_MONTHS }),
      environment: { DATABASE_URL: databaseUrl },
    });

    fn.addEnvironment("DATABASE_SECRET", grantSecret(fn, this.props.secrets.databaseApp));
    for (const access of uses) fn.addEnvironment(access, this.grant(fn, name, access));
    return fn;
  }

  /** Returns the setting's value. */
  private grant(fn: lambda.Function, name: FunctionName, access: Access): string {
    const { secrets, messaging, cache } = this.props;
    const { bus, bucket, queues } = messaging;

    switch (access) {
      case "PSP_SECRET":
        return grantSecret(fn, secrets.psp);
      case "DATABASE_OWNER_SECRET":
        return grantSecret(fn, secrets.databaseOwner);
      case "OPERATOR_KEY_SECRET":
        return grantSecret(fn, secrets.operatorKey);
      case "REDIS_URL":
        fn.connections.allowToDefaultPort(cache);
        return cache.url;
      case "EVENT_BUS":
        allow(fn, bus.eventBusArn, "events:PutEvents", "events:DescribeEventBus");
        return bus.eventBusName;
      case "REFUND_QUEUE_URL":
        allow(fn, queues.refunds.queueArn, "sqs:SendMessage");
        return queues.refunds.queueUrl;
      case "QUEUE_URLS": {
        const urls = Object.entries(queues).map(([name, queue]) => {
          const deadLetters = queue.deadLetterQueue?.queue ?? queue;
          allow(fn, queue.queueArn, "sqs:SendMessage");
          allow(fn, deadLetters.queueArn, "sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes");
          return [name, { queue: queue.queueUrl, deadLetters: deadLetters.queueUrl }];
        });
        return Stack.of(this).toJsonString(Object.fromEntries(urls));
      }
      case "SETTLEMENT_BUCKET":
        allow(fn, bucket.arnForObjects("*"), name === "ingest" ? "s3:GetObjectVersion" : "s3:PutObject");
        return bucket.bucketName;
    }
  }
}

function allow(grantee: lambda.Function, arn: string, ...actions: string[]): void {
  Grant.addToPrincipal({ grantee, actions, resourceArns: [arn] });
}

function grantSecret(fn: lambda.Function, { secretArn }: ISecret): string {
  allow(fn, secretArn, "secretsmanager:GetSecretValue");
  return secretArn;
}
