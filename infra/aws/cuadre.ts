import { Duration } from "aws-cdk-lib";
import { HttpApi, type HttpMethod, HttpRoute, HttpRouteKey } from "aws-cdk-lib/aws-apigatewayv2";
import { HttpLambdaIntegration } from "aws-cdk-lib/aws-apigatewayv2-integrations";
import * as ec2 from "aws-cdk-lib/aws-ec2";
import { SqsEventSource } from "aws-cdk-lib/aws-lambda-event-sources";
import { Schedule, ScheduleExpression, ScheduleTargetInput } from "aws-cdk-lib/aws-scheduler";
import { LambdaInvoke } from "aws-cdk-lib/aws-scheduler-targets";
import { Construct } from "constructs";
import { DEFAULT_ROUTE, routeKeys } from "../../functions/contract/routes.ts";
import { type FunctionName, type QueueName, queues, schedules } from "../../functions/contract/topology.ts";
import { Alarms } from "./alarms.ts";
import { Cache } from "./cache.ts";
import { Database } from "./database.ts";
import { Functions } from "./functions.ts";
import { Messaging } from "./messaging.ts";
import { Secrets } from "./secrets.ts";

export class Cuadre extends Construct {
  readonly api = new HttpApi(this, "Api");
  readonly messaging = new Messaging(this, "Messaging");
  readonly secrets = new Secrets(this, "Secrets");
  readonly alarms: Alarms;
  private readonly functions: Functions["byName"];

  constructor(scope: Construct, id: string) {
    super(scope, id);
    const { messaging, secrets } = this;

    const vpc = new ec2.Vpc(this, "Vpc", {
      maxAzs: 2,
      gatewayEndpoints: { S3: { service: ec2.GatewayVpcEndpointAwsService.S3 } },
      subnetConfiguration: [
        { name: "nat", subnetType: ec2.SubnetType.PUBLIC },
        { name: "functions", subnetType: ec2.SubnetType.PRIVATE_WITH_EGRESS },
        { name: "database", subnetType: ec2.SubnetType.PRIVATE_ISOLATED },
      ],
    });
    const database = new Database(this, "Database", { vpc, owner: secrets.databaseOwner, app: secrets.databaseApp });
    const cache = new Cache(this, "Cache", vpc);
    this.functions = new Functions(this, "Functions", { vpc, database, cache, messaging, secrets }).byName;

    this.alarms = new Alarms(this, "Alarms", this.functions.relay);

    this.addRoutes();
    this.addPollers();
    this.addSchedules();
  }

  private addRoutes(): void {
    for (const [name, keys] of Object.entries(routeKeys)) {
      const integration = new HttpLambdaIntegration(name, this.functions[name as FunctionName]);
      for (const key of keys) {
        const [method, path = ""] = key.split(" ");
        const routeKey = key === DEFAULT_ROUTE ? HttpRouteKey.DEFAULT : HttpRouteKey.with(path, method as HttpMethod);
        new HttpRoute(this.api, key, { httpApi: this.api, routeKey, integration });
      }
    }
  }

  private addPollers(): void {
    for (const [name, { consumer, maxConcurrency }] of Object.entries(queues)) {
      const queue = this.messaging.queues[name as QueueName];
      this.functions[consumer].addEventSource(new SqsEventSource(queue, { batchSize: 1, maxConcurrency }));
    }
  }

  private addSchedules(): void {
    // Lambda has retries of its own. The daily run needs them, and these two are never worth starting late.
    for (const name of ["relay", "recovery"] as const) {
      this.functions[name].configureAsyncInvoke({ retryAttempts: 0, maxEventAge: Duration.minutes(1) });
    }

    for (const [name, { target, dailyAtUtcHour: hour, input = {} }] of Object.entries(schedules)) {
      const isDaily = hour !== undefined;
      new Schedule(this, `${name}-schedule`, {
        schedule: isDaily
          ? ScheduleExpression.cron({ hour: String(hour), minute: "0" })
          : ScheduleExpression.rate(Duration.minutes(1)),
        // A missed minute is made up by the next one.
        target: new LambdaInvoke(this.functions[target], {
          input: ScheduleTargetInput.fromObject(input),
          retryAttempts: isDaily ? 185 : 0,
        }),
      });
    }
  }
}
