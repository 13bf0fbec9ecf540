// A team's own app, with none of our cdk.json: Cuadre twice in its VPC, and once for development. Under cdk-nag.
import { App, Stack, Validations } from "aws-cdk-lib";
import { InstanceType, Vpc } from "aws-cdk-lib/aws-ec2";
import { AwsSolutionsChecks } from "cdk-nag";
import { Cuadre } from "../../infra/aws/index.ts";

const app = new App();
Validations.of(app).addPlugins(new AwsSolutionsChecks(app));

const vpc = new Vpc(new Stack(app, "Network"), "Vpc", { flowLogs: { All: {} } });
const europe = {
  vpc,
  consoleOrigins: ["https://pay.example.com"],
  capacity: { min: 16, max: 128 },
  apiConcurrency: 3000,
};
new Cuadre(new Stack(app, "Europe"), "Payments", europe);
new Cuadre(new Stack(app, "Restored"), "Payments", { vpc, restoreFrom: "before-the-accident", peakPerSecond: 5000 });
new Cuadre(new Stack(app, "Trial"), "Payments", {
  preset: "development",
  instanceType: new InstanceType("r8g.xlarge"),
});
app.synth();
