import { App, CfnOutput, Stack } from "aws-cdk-lib";
import { Cuadre, type PresetName } from "./index.ts";

const app = new App();
const preset: PresetName | undefined = app.node.tryGetContext("preset");
// A stack of its own, so that asking for it can never weaken production.
const isDevelopment = preset === "development";
const stack = new Stack(app, isDevelopment ? "CuadreDevelopment" : "Cuadre", { terminationProtection: !isDevelopment });
const cuadre = new Cuadre(stack, "Service", { preset, restoreFrom: app.node.tryGetContext("restoreFrom") });

const outputs = {
  ApiUrl: cuadre.api.apiEndpoint,
  EventBusName: cuadre.bus.eventBusName,
  SettlementBucket: cuadre.settlementBucket.bucketName,
  OperatorKeySecret: cuadre.operatorKeySecret.secretArn,
  PspSecret: cuadre.pspSecret.secretArn,
  Cluster: cuadre.cluster.clusterIdentifier,
  Migrator: cuadre.functions.migrate.functionName,
  AlarmTopic: cuadre.alarmTopic.topicArn,
  Dashboard: cuadre.dashboard.dashboardName,
};
for (const [name, value] of Object.entries(outputs)) new CfnOutput(stack, name, { value });
