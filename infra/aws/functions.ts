import { Duration, Stack } from "aws-cdk-lib";
import * as ec2 from "aws-cdk-lib/aws-ec2";
import { Grant, Role, ServicePrincipal } from "aws-cdk-lib/aws-iam";
import * as lambda from "aws-cdk-lib/aws-lambda";
import { LogGroup } from "aws-cdk-lib/aws-logs";
import type { ISecret } from "aws-cdk-lib/aws-secretsmanager";
import type { IQueue } from "aws-cdk-lib/aws-sqs";
import { Trigger } from "aws-cdk-lib/triggers";
import { Construct } from "constructs";
import { sizesFor } from "../../functions/contract/sizes.ts";
import {
  type Access,
  databaseRoles,
  type FunctionName,
  functions,
  OWN_FOLDERS,
  roleOf,
} from "../../functions/contract/topology.ts";
import { codeOf, handlerOf } from "./bundle.ts";
import type { Cache } from "./cache.ts";
import type { Database } from "./database.ts";
import type { Deployment } from "./deployment.ts";
import { except } from "./exceptions.ts";
import type { Messaging } from "./messaging.ts";
import type { Secrets } from "./secrets.ts";

interface FunctionsProps {
  deployment: Deployment;
  database: Database;
  cache: Cache;
  messaging: Messaging;
  secrets: Secrets;
  apiConcurrency: number | undefined;
  restoreFrom: string | undefined;
}

// What Lambda does in a function's name to join it to the VPC.
const JOIN_VPC = [
  "ec2:CreateNetworkInterface",
  "ec2:DescribeNetworkInterfaces",
  "ec2:DescribeSubnets",
  "ec2:DeleteNetworkInterface",
  "ec2:AssignPrivateIpAddresses",
  "ec2:UnassignPrivateIpAddresses",
];

const WRITE_STREAM = ["s3:PutObject", "s3:AbortMultipartUpload"];
const IN_BUCKET: Partial<Record<FunctionName, string[]>> = {
  operator: ["s3:PutObject", "s3:GetObjectVersion"],
  ingest: ["s3:GetObjectVersion"],
  "fetch-reports": WRITE_STREAM,
  reconcile: WRITE_STREAM,
};

// Each request has a line of ours and one of the gateway's. Lambda's own would add a third to the bill for logs.
const ONCE_A_PAYMENT: FunctionName[] = ["api", "webhooks"];
const ONLY_LAMBDAS_WARNINGS = {
  loggingFormat: lambda.LoggingFormat.JSON,
  systemLogLevelV2: lambda.SystemLogLevel.WARN,
};

/** The topology's Lambdas. The migrator runs at each deployment that changes it, before the others are updated. */
export class Functions extends Construct {
  readonly byName: Record<FunctionName, lambda.Function>;
  readonly migrations: Trigger;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: FunctionsProps,
  ) {
    super(scope, id);
    const { deployment, database, cache } = props;
    const { vpc } = deployment.network;

    const viaWriter = new ec2.SecurityGroup(this, "ViaWriter", { vpc });
    const viaProxy = new ec2.SecurityGroup(this, "ViaProxy", { vpc });
    const withCache = new ec2.SecurityGroup(this, "WithCache", { vpc });
    viaWriter.connections.allowTo(database.cluster, ec2.Port.POSTGRES);
    for (const group of [viaProxy, withCache]) group.connections.allowTo(database.proxy, ec2.Port.POSTGRES);
    withCache.connections.allowToDefaultPort(cache);

    function groupOf(name: FunctionName): ec2.ISecurityGroup {
      if (roleOf[name] === "owner") return viaWriter;
      return functions[name].uses.includes("REDIS_URL") ? withCache : viaProxy;
    }
    const names = Object.keys(functions) as FunctionName[];
    this.byName = Object.fromEntries(
      names.map((name) => [name, this.create(name, groupOf(name))]),
    ) as Functions["byName"];

    const { migrate, ...others } = this.byName;
    // The proxy's certificate is public, but the writer's comes from the RDS authority, which Node does not load.
    migrate.addEnvironment("NODE_EXTRA_CA_CERTS", "/var/runtime/ca-cert.pem");
    // The trigger fires when the migrator changes, and it must make a restored database ready.
    if (props.restoreFrom) migrate.addEnvironment("RESTORED_FROM", props.restoreFrom);
    this.migrations = new Trigger(this, "Migrations", {
      handler: migrate,
      timeout: Duration.seconds(functions.migrate.timeoutSeconds),
      executeAfter: [database.cluster],
      executeBefore: [database.proxyTarget, ...Object.values(others)],
    });
    for (const fn of Object.values(others)) fn.node.addDependency(database.proxyTarget);
  }

  private create(name: FunctionName, securityGroup: ec2.ISecurityGroup): lambda.Function {
    const { deployment, database, secrets, apiConcurrency } = this.props;
    const { preset, network } = deployment;
    const { timeoutSeconds, memoryMb = sizesFor(deployment.peak).memoryMb[name], uses } = functions[name];
    const login = roleOf[name];

    const logGroup = new LogGroup(this, `${name}-logs`, {
      retention: preset.logRetention,
      removalPolicy: preset.removalPolicy,
    });
    // Its own role, because AWS's managed policies may write to every log of the account.
    const role = new Role(this, `${name}-role`, { assumedBy: new ServicePrincipal("lambda.amazonaws.com") });
    const fn = new lambda.Function(this, name, {
      runtime: lambda.Runtime.NODEJS_24_X,
      architecture: lambda.Architecture.ARM_64,
      code: codeOf(name),
      handler: handlerOf(name),
      timeout: Duration.seconds(timeoutSeconds),
      memorySize: memoryMb,
      reservedConcurrentExecutions: name === "api" ? apiConcurrency : undefined,
      ...(login && { vpc: network.vpc, vpcSubnets: network.functionSubnets, securityGroups: [securityGroup] }),
      role,
      logGroup,
      ...(ONCE_A_PAYMENT.includes(name) && ONLY_LAMBDAS_WARNINGS),
      environment: { DEPLOYMENT: deployment.name, PEAK_PER_SECOND: String(deployment.peak) },
    });

    except(fn, "L1", "The runtime is pinned, so that an update of CDK does not change it.");

    allow(fn, logGroup.logGroupArn, "logs:CreateLogStream", "logs:PutLogEvents");
    if (login) {
      allow(fn, "*", ...JOIN_VPC);
      except(
        role,
        "IAM5[Resource::*]",
        "Lambda needs it for network interfaces, whose names are not known beforehand.",
      );
      fn.addEnvironment("DATABASE_URL", database.urlOf(login));
      fn.addEnvironment("DATABASE_SECRET", grantSecret(fn, secrets.logins[login]));
    }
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
      case "LOGIN_SECRETS": {
        const arns = databaseRoles.map((role) => [role, grantSecret(fn, secrets.logins[role])]);
        return Stack.of(this).toJsonString(Object.fromEntries(arns));
      }
      case "OPERATOR_KEY_SECRET":
        return grantSecret(fn, secrets.operatorKey);
      case "REDIS_URL":
        return cache.url;
      case "EVENT_BUS":
        allow(fn, bus.eventBusArn, "events:PutEvents", "events:DescribeEventBus");
        return bus.eventBusName;
      case "RISK_KEY_SECRET":
        return grantSecret(fn, secrets.riskKey);
      case "WEBHOOK_KEY_SECRET":
        return grantSecret(fn, secrets.webhookKey);
      case "REFUND_QUEUE_URL":
        allow(fn, queues.refunds.queueArn, name === "relay" ? "sqs:SendMessage" : "sqs:GetQueueAttributes");
        return queues.refunds.queueUrl;
      case "DELIVERY_QUEUE_URL":
        return grantSending(fn, queues.deliveries);
      case "RESULT_QUEUE_URL":
        return grantSending(fn, queues["delivery-results"]);
      case "QUEUE_URLS": {
        const urls = Object.entries(queues).map(([name, queue]) => {
          const deadLetters = messaging.deadLettersOf(queue);
          allow(fn, queue.queueArn, "sqs:SendMessage");
          allow(fn, deadLetters.queueArn, "sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes");
          return [name, { queue: queue.queueUrl, deadLetters: deadLetters.queueUrl }];
        });
        return Stack.of(this).toJsonString(Object.fromEntries(urls));
      }
      case "SETTLEMENT_BUCKET":
        for (const folder of name === "reconcile" ? OWN_FOLDERS : [""])
          allow(fn, bucket.arnForObjects(`${folder}*`), ...(IN_BUCKET[name] ?? []));
        except(fn.role as Role, "IAM5", "A settlement file may have any name in the bucket.");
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

function grantSending(fn: lambda.Function, { queueArn, queueUrl }: IQueue): string {
  allow(fn, queueArn, "sqs:SendMessage");
  return queueUrl;
}
