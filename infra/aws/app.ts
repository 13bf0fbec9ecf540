import { App, CfnOutput, Stack } from "aws-cdk-lib";
import { Cuadre } from "./cuadre.ts";

const stack = new Stack(new App(), "Cuadre", { terminationProtection: true });
const { alarms, api, messaging, secrets } = new Cuadre(stack, "Service");

new CfnOutput(stack, "ApiUrl", { value: api.apiEndpoint });
new CfnOutput(stack, "EventBusName", { value: messaging.bus.eventBusName });
new CfnOutput(stack, "SettlementBucket", { value: messaging.bucket.bucketName });
new CfnOutput(stack, "OperatorKeySecret", { value: secrets.operatorKey.secretArn });
new CfnOutput(stack, "PspSecret", { value: secrets.psp.secretArn });
new CfnOutput(stack, "AlarmTopic", { value: alarms.topic.topicArn });
