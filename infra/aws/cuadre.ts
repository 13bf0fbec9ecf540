import { CfnOutput, Names } from "aws-cdk-lib";
import type { HttpApi } from "aws-cdk-lib/aws-apigatewayv2";
import type { Dashboard } from "aws-cdk-lib/aws-cloudwatch";
import type { IEventBus } from "aws-cdk-lib/aws-events";
import type { IDatabaseCluster } from "aws-cdk-lib/aws-rds";
import type { IBucket } from "aws-cdk-lib/aws-s3";
import type { ISecret } from "aws-cdk-lib/aws-secretsmanager";
import type { ITopic } from "aws-cdk-lib/aws-sns";
import { Construct } from "constructs";
import { HIGHEST_PEAK, USUAL_PEAK } from "../../functions/contract/sizes.ts";
import { Alarms } from "./alarms.ts";
import { addRoutes, createApi } from "./api.ts";
import { Cache } from "./cache.ts";
import { createDashboard } from "./dashboard.ts";
import { Database, type DatabaseProps } from "./database.ts";
import { Functions } from "./functions.ts";
import { Messaging } from "./messaging.ts";
import { type NetworkProps, networkOf } from "./network.ts";
import { type PresetName, presetNamed } from "./presets.ts";
import { Secrets } from "./secrets.ts";
import { Triggers } from "./triggers.ts";

export interface CuadreProps extends NetworkProps, DatabaseProps {
  /** By default `production`. With `development` there is no standby, and the data goes with the stack. */
  preset?: PresetName;
  /** The most payments a second that you expect, by default 200. The workers and the database are sized by it. */
  peakPerSecond?: number;
  /** Where else the console is served, such as `https://pay.example.com`, so that it may upload from there. */
  consoleOrigins?: string[];
  /** Reserves and caps the merchant API's instances. There is no default, since a new account has too few to reserve. */
  apiConcurrency?: number;
}

/** The whole service. */
export class Cuadre extends Construct {
  readonly api: HttpApi;
  readonly bus: IEventBus;
  readonly settlementBucket: IBucket;
  readonly operatorKeySecret: ISecret;
  readonly pspSecret: ISecret;
  readonly cluster: IDatabaseCluster;
  readonly functions: Functions["byName"];
  readonly alarmTopic: ITopic;
  readonly dashboard: Dashboard;

  constructor(scope: Construct, id: string, props: CuadreProps = {}) {
    super(scope, id);
    const { consoleOrigins = [], apiConcurrency, restoreFrom, peakPerSecond: peak = USUAL_PEAK } = props;
    if (!Number.isInteger(peak) || peak < 1 || peak > HIGHEST_PEAK)
      throw new Error(`peakPerSecond is a whole number from 1 to ${HIGHEST_PEAK}, not ${peak}.`);
    const preset = presetNamed(props.preset);
    const name = Names.uniqueResourceName(this, { maxLength: 40 }).toLowerCase();
    const deployment = { name, preset, peak, network: networkOf(this, props, preset) };

    // The API's own resource refers to no function, so the bucket may refer to it.
    const api = createApi(this, deployment);
    const messaging = new Messaging(this, "Messaging", preset, [api.apiEndpoint, ...consoleOrigins]);
    const secrets = new Secrets(this, "Secrets", preset);
    const database = new Database(this, "Database", deployment, secrets.logins, props);
    const cache = new Cache(this, "Cache", deployment);
    const parts = { deployment, database, cache, messaging, secrets, apiConcurrency, restoreFrom };
    const { byName: functions, migrations } = new Functions(this, "Functions", parts);

    database.rotatePasswordsAfter(migrations);
    addRoutes(api, functions);
    new Triggers(this, "Triggers", functions, messaging, peak);

    const watched = { name, api, database, functions, messaging };
    const alarms = new Alarms(this, "Alarms", watched);

    this.api = api;
    this.bus = messaging.bus;
    this.settlementBucket = messaging.bucket;
    this.operatorKeySecret = secrets.operatorKey;
    this.pspSecret = secrets.psp;
    this.cluster = database.cluster;
    this.functions = functions;
    this.alarmTopic = alarms.topic;
    this.dashboard = createDashboard(this, watched, alarms.all);

    const outputs = {
      ApiUrl: this.api.apiEndpoint,
      EventBusName: this.bus.eventBusName,
      SettlementBucket: this.settlementBucket.bucketName,
      OperatorKeySecret: this.operatorKeySecret.secretArn,
      PspSecret: this.pspSecret.secretArn,
      Cluster: this.cluster.clusterIdentifier,
      Migrator: this.functions.migrate.functionName,
      AlarmTopic: this.alarmTopic.topicArn,
      DashboardName: this.dashboard.dashboardName,
    };
    for (const [name, value] of Object.entries(outputs)) new CfnOutput(this, name, { value });
  }
}
