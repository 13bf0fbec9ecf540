import { json } from "node:stream/consumers";
import { runInNewContext } from "node:vm";
import { App, Stack } from "aws-cdk-lib";
import { SubnetType, Vpc } from "aws-cdk-lib/aws-ec2";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Cuadre } from "../../infra/aws/index.ts";
import { Cleanup } from "../../infra/local/cleanup.ts";
import { listen } from "../../infra/local/http.ts";
import { scratchDirectory } from "../../infra/local/scratch.ts";
import { readTemplate, spell, synthesize } from "../support/template.ts";

const cleanup = new Cleanup();
let europe;
let restored;
let trial;

// This fails on any finding of cdk-nag that has no exception, and on a circle of dependencies.
beforeAll(async () => {
  const assembly = await scratchDirectory(cleanup);
  const context = { "@aws-cdk/core:validateAgainstDefaultRules": true };
  await synthesize("node --import tsx test/support/team-app.ts", assembly, context);
  [europe, restored, trial] = ["Europe", "Restored", "Trial"].map((stack) => readTemplate(assembly, stack));
});
afterAll(cleanup.run);

test("in a team's VPC it makes no network, keeps to private subnets, and takes the team's settings", () => {
  const subnets = [...europe.all("AWS::RDS::DBSubnetGroup")[0].SubnetIds, ...europe.lambda("api").VpcConfig.SubnetIds];

  expect(europe.all("AWS::EC2::VPC")).toEqual([]);
  expect(subnets.map(spell)).toEqual(Array(4).fill(expect.stringMatching(/^Network:.*PrivateSubnet/)));
  expect(europe.lambda("api").ReservedConcurrentExecutions).toBe(3000);
  expect(europe.all("AWS::RDS::DBCluster")[0].ServerlessV2ScalingConfiguration).toEqual({
    MinCapacity: 16,
    MaxCapacity: 128,
  });
});

test("the workers and the database are sized by the peak", () => {
  const sizesOf = (template) => [
    template.lambda("relay").MemorySize,
    template.lambda("relay").Environment.Variables.PEAK_PER_SECOND,
    Math.max(
      ...template.all("AWS::Lambda::EventSourceMapping").map(({ ScalingConfig }) => ScalingConfig.MaximumConcurrency),
    ),
  ];
  expect([sizesOf(europe), sizesOf(restored)]).toEqual([
    [256, "200", 200],
    [1769, "5000", 1000],
  ]);
  expect(restored.all("AWS::RDS::DBCluster")[0].ServerlessV2ScalingConfiguration).toEqual({
    MinCapacity: 12.5,
    MaxCapacity: 125,
  });
  expect(trial.all("AWS::RDS::DBInstance")).toMatchObject([{ DBInstanceClass: "db.r8g.xlarge" }]);
});

test("the console may upload from the API's origin and from those given, and do nothing else", () => {
  const [{ AllowedOrigins, AllowedMethods, ExposedHeaders }] =
    europe.all("AWS::S3::Bucket")[0].CorsConfiguration.CorsRules;

  expect([AllowedMethods, ExposedHeaders]).toEqual([["PUT"], ["x-amz-version-id"]]);
  expect(AllowedOrigins).toEqual([
    { "Fn::GetAtt": [europe.all("AWS::ApiGatewayV2::Api")[0].id, "ApiEndpoint"] },
    "https://pay.example.com",
  ]);
});

test("two of the same id in one app share no name and no metric", () => {
  // Their names only need to differ within their parent.
  const NESTED = /^AWS::(IAM::Policy|ApiGatewayV2::Stage|RDS::DBProxyTargetGroup)$/;
  const namesIn = ({ resources, lambda }) => [
    lambda("monitor").Environment.Variables.DEPLOYMENT,
    ...Object.values(resources)
      .filter(({ Type }) => !NESTED.test(Type))
      .flatMap(({ Properties = {} }) => Object.entries({ ...Properties, ...Properties.HostedRotationLambda }))
      .filter(([key, value]) => /(?<!Metric|Database)Name$/.test(key) && typeof value === "string")
      .map(([, name]) => name)
      .filter((name) => !name.startsWith("default.")),
  ];

  expect(namesIn(europe).length).toBeGreaterThan(50);
  expect(namesIn(europe).filter((name) => namesIn(restored).includes(name))).toEqual([]);
});

test("a restored database takes its owner from the snapshot, is migrated, and leaves the old one standing", () => {
  const [cluster] = restored.all("AWS::RDS::DBCluster");
  const versionOf = ({ all }) => spell(all("Custom::Trigger")[0].HandlerArn);

  expect(cluster).toMatchObject({ SnapshotIdentifier: "before-the-accident", UpdateReplacePolicy: "Retain" });
  expect([cluster.MasterUsername, cluster.MasterUserPassword]).toEqual([undefined, undefined]);
  expect(restored.lambda("migrate").Environment.Variables.RESTORED_FROM).toBe("before-the-accident");
  expect(versionOf(restored)).toContain("migrateCurrentVersion");
});

/** Runs the template's own guard on a change from one stack's properties to another's, and returns its answer. */
async function guardOn(before, after, StackStatus) {
  const [guard] = after.all("Custom::RestoreGuard");
  let answer;
  const cloudFormation = await listen(0, async (request, response) => {
    answer = { ...(await json(request)), contentType: request.headers["content-type"] };
    response.end();
  });
  class CloudFormation {
    describeStacks = async () => (StackStatus ? { Stacks: [{ StackStatus }] } : Promise.reject(new Error("Throttled")));
  }
  const exports = {};
  const { ZipFile } = after.resources[spell(guard.ServiceToken)].Properties.Code;
  runInNewContext(ZipFile, { exports, fetch, Buffer, require: () => ({ CloudFormation }) });

  await exports
    .handler({
      ResponseURL: cloudFormation.url,
      RequestId: "request",
      OldResourceProperties: before?.all("Custom::RestoreGuard")[0].Properties,
      ResourceProperties: guard.Properties,
    })
    .finally(cloudFormation.close);
  return answer;
}

test("after a restore, a deployment without restoreFrom fails before the cluster is touched", async () => {
  expect(europe.all("AWS::RDS::DBCluster")[0].DependsOn).toContain(europe.all("Custom::RestoreGuard")[0].id);
  for (const status of ["UPDATE_IN_PROGRESS", undefined]) {
    expect(await guardOn(restored, europe, status)).toMatchObject({
      Status: "FAILED",
      Reason: expect.stringContaining('restoreFrom: "before-the-accident"'),
      RequestId: "request",
      contentType: undefined,
    });
  }
});

test("a first deployment, a restore, and the rollback of a restore that failed all go through", async () => {
  const answers = [
    await guardOn(undefined, europe, "CREATE_IN_PROGRESS"),
    await guardOn(europe, restored, "UPDATE_IN_PROGRESS"),
    await guardOn(restored, europe, "UPDATE_ROLLBACK_IN_PROGRESS"),
  ];

  expect(answers.map(({ Status }) => Status)).toEqual(["SUCCESS", "SUCCESS", "SUCCESS"]);
});

test("the development preset is small and leaves nothing behind, but is still encrypted", () => {
  expect(trial.all("AWS::RDS::DBCluster")).toMatchObject([{ StorageEncrypted: true, DeletionProtection: false }]);
  expect([trial.all("AWS::RDS::DBInstance").length, trial.all("AWS::EC2::NatGateway").length]).toEqual([1, 1]);
  expect(Object.keys(trial.resources).filter((id) => trial.resources[id].DeletionPolicy === "Retain")).toEqual([]);
});

test("a misspelt preset and a public database are refused", () => {
  const stack = new Stack(new App());
  const exposed = { vpc: new Vpc(stack, "Vpc"), dataSubnets: { subnetType: SubnetType.PUBLIC } };

  expect(() => new Cuadre(stack, "A", { preset: "dev" })).toThrow("production or development, not dev");
  expect(() => new Cuadre(stack, "B", exposed)).toThrow("must be private");
});
