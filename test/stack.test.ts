import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect } from "vitest";
import { routeKeys } from "../functions/contract/routes.ts";
import { functions } from "../functions/contract/topology.ts";
import { Cleanup } from "../infra/local/cleanup.ts";
import { startGateway } from "../infra/local/gateway.ts";
import { scratchDirectory } from "../infra/local/scratch.ts";
import { client } from "./support/client.ts";
import { test } from "./support/cuadre.ts";

const run = promisify(execFile);
const cleanup = new Cleanup();
let assembly;
let resources;

beforeAll(async () => {
  assembly = await scratchDirectory(cleanup);
  const { app, context } = JSON.parse(readFileSync("cdk.json", "utf8"));
  // The app alone, not the CDK command line, which would look for an account.
  await run("sh", ["-c", app], {
    env: { PATH: process.env.PATH, CDK_OUTDIR: assembly, CDK_CONTEXT_JSON: JSON.stringify(context) },
  });
  resources = JSON.parse(readFileSync(join(assembly, "Cuadre.template.json"), "utf8")).Resources;
});
afterAll(cleanup.run);

const all = (type) =>
  Object.entries(resources)
    .filter(([, { Type }]) => Type === type)
    .map(([id, resource]) => ({ id, ...resource, ...resource.Properties }));
const lambda = (name) =>
  all("AWS::Lambda::Function").find(({ Handler }) => Handler === `functions/handlers/${name}.handler`);
const nameOf = (reference) =>
  Object.keys(functions).find((name) => JSON.stringify(reference).includes(lambda(name).id));

test("every function runs on Node 24, and only the migrator goes round the proxy", () => {
  const [proxy] = all("AWS::RDS::DBProxy");
  for (const name of Object.keys(functions)) {
    expect(lambda(name)).toMatchObject({
      Runtime: "nodejs24.x",
      Architectures: ["arm64"],
      Timeout: functions[name].timeoutSeconds,
    });
    const url = JSON.stringify(lambda(name).Environment.Variables.DATABASE_URL);
    expect([url.includes(proxy.id), url.includes("sslmode=verify-full")]).toEqual([name !== "migrate", true]);
  }
});

test("migrations run after the database is up, and before any other function is deployed", () => {
  const [trigger] = all("Custom::Trigger");

  expect(trigger).toMatchObject({ InvocationType: "RequestResponse", Timeout: "600000" });
  expect(trigger.DependsOn).toEqual(
    expect.arrayContaining(
      [
        ...all("AWS::RDS::DBInstance"),
        ...all("AWS::EC2::SecurityGroupIngress").filter(({ id }) => /Cluster.*ViaWriter/.test(id)),
      ].map(({ id }) => id),
    ),
  );
  for (const name of Object.keys(functions).filter((other) => other !== "migrate"))
    expect(lambda(name).DependsOn).toContain(trigger.id);
});

test("each route reaches its function", () => {
  const served = all("AWS::ApiGatewayV2::Route").map(({ RouteKey, Target }) => {
    const integration = all("AWS::ApiGatewayV2::Integration").find(({ id }) => JSON.stringify(Target).includes(id));
    return `${RouteKey} ${nameOf(integration.IntegrationUri)} ${integration.PayloadFormatVersion}`;
  });

  expect(served.sort()).toEqual(
    Object.entries(routeKeys)
      .flatMap(([name, keys]) => keys.map((key) => `${key} ${name} 2.0`))
      .sort(),
  );
});

test("each queue has its consumer, time for it to work, and a dead-letter queue", () => {
  const consumed = all("AWS::Lambda::EventSourceMapping").map(({ EventSourceArn, FunctionName, BatchSize }) => {
    const { FifoQueue, VisibilityTimeout, RedrivePolicy } = resources[EventSourceArn["Fn::GetAtt"][0]].Properties;
    expect(VisibilityTimeout).toBe(6 * lambda(nameOf(FunctionName)).Timeout);
    expect(resources[RedrivePolicy.deadLetterTargetArn["Fn::GetAtt"][0]].Properties.FifoQueue).toBe(FifoQueue);
    return [nameOf(FunctionName), BatchSize, FifoQueue];
  });

  expect(consumed).toEqual([
    ["refund-worker", 1, true],
    ["ingest", 1, undefined],
  ]);
});

test("the relay, recovery, loading and reconciliation are scheduled", () => {
  expect(
    all("AWS::Scheduler::Schedule").map(({ ScheduleExpression, Target }) => [
      nameOf(Target.Arn),
      ScheduleExpression,
      Target.Input,
    ]),
  ).toEqual([
    ["relay", "rate(1 minute)", "{}"],
    ["recovery", "rate(1 minute)", "{}"],
    ["fetch-reports", "rate(1 minute)", "{}"],
    ["ingest", "rate(1 minute)", "{}"],
    ["reconcile", "rate(1 minute)", "{}"],
    ["reconcile", "cron(0 6 * * ? *)", '{"daily":true}'],
  ]);
});

test("the functions that call the PSP can reach Valkey, over TLS", () => {
  const [cache] = all("AWS::ElastiCache::ServerlessCache");
  const given = Object.keys(functions).filter((name) => lambda(name).Environment.Variables.REDIS_URL);

  expect([cache.Engine, given]).toEqual(["valkey", ["api", "operator", "refund-worker", "recovery"]]);
  expect(JSON.stringify(lambda("api").Environment.Variables.REDIS_URL)).toMatch(new RegExp(`rediss://.*${cache.id}`));
  expect(all("AWS::EC2::SecurityGroupIngress")).toContainEqual(
    expect.objectContaining({
      GroupId: cache.SecurityGroupIds[0],
      SourceSecurityGroupId: lambda("api").VpcConfig.SecurityGroupIds[0],
      FromPort: 6379,
    }),
  );
});

test("an alarm goes off when the relay reports a stuck outbox, or stops reporting", () => {
  const [{ LogGroupName, MetricTransformations }] = all("AWS::Logs::MetricFilter");
  const [{ MetricName, MetricNamespace: Namespace, MetricValue }] = MetricTransformations;

  expect([LogGroupName, MetricValue]).toEqual([lambda("relay").LoggingConfig.LogGroup, "$.oldestUnsentSeconds"]);
  expect(all("AWS::CloudWatch::Alarm")).toMatchObject([
    {
      MetricName,
      Namespace,
      Threshold: 300,
      TreatMissingData: "breaching",
      AlarmActions: [{ Ref: all("AWS::SNS::Topic")[0].id }],
    },
  ]);
});

test("the data is encrypted and kept, and the bucket is versioned and announces its files", () => {
  expect(all("AWS::RDS::DBCluster")).toMatchObject([
    { Engine: "aurora-postgresql", StorageEncrypted: true, DeletionProtection: true, DeletionPolicy: "Retain" },
  ]);
  expect(all("AWS::S3::Bucket")).toMatchObject([
    {
      DeletionPolicy: "Retain",
      VersioningConfiguration: { Status: "Enabled" },
      NotificationConfiguration: { QueueConfigurations: [{ Event: "s3:ObjectCreated:*" }] },
    },
  ]);
});

test("each bundled handler does its job, with only the settings that the template gives it", async ({ cuadre }) => {
  const invoked = new Set();
  async function invoke(name, event, remainingMs = 200_000) {
    const { Code, Environment } = lambda(name);
    const file = join(assembly, `asset.${Code.S3Key.replace(".zip", "")}`, `functions/handlers/${name}.mjs`);
    const isGiven = (variable) => variable in Environment.Variables || /^(AWS_|LOG_LEVEL)/.test(variable);
    const env = Object.fromEntries(Object.entries(cuadre.environment).filter(([variable]) => isGiven(variable)));
    const { stdout } = await run(
      process.execPath,
      ["test/support/invoke-bundle.js", file, JSON.stringify(event), remainingMs],
      { env },
    );
    invoked.add(name);
    return JSON.parse(stdout);
  }
  const consume = (queue, name) => cuadre.aws.queues.consume(queue, 0, (event) => invoke(name, event));
  const gateway = await startGateway(0, invoke);
  cuadre.cleanup.add(gateway.close);
  const shop = client(`${gateway.url}/v1`, cuadre.settings.merchants[0].apiKey);
  const ops = client(`${gateway.url}/v1/ops`, cuadre.settings.operatorKey);

  await cuadre.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public; GRANT USAGE ON SCHEMA public TO public");
  await invoke("migrate", {});
  await ops.request("PUT", "/psp-accounts/stripe", {});
  await cuadre.sql("INSERT INTO merchants VALUES ('shop-1', 'stripe')");
  await cuadre.sql("INSERT INTO api_keys (key_hash, merchant_id) VALUES (sha256($1), 'shop-1')", [
    cuadre.settings.merchants[0].apiKey,
  ]);

  const { body: payment } = await shop.pay({ source: "tok_sim_errorCharged" });
  await cuadre.passTime("1 minute");
  await invoke("recovery", {});
  await invoke("fetch-reports", {});
  await shop.refund(payment);
  await invoke("relay", {}, 0);
  await consume("refunds", "refund-worker");
  const { headers, body } = await cuadre.webhook("refund.created");
  expect((await client(gateway.url, "").request("POST", "/v1/webhooks/stripe", body, headers)).status).toBe(200);
  await cuadre.aws.bucket.put("stripe/a.csv", Readable.from([await cuadre.pspReport()]));
  await consume("settlement-files", "ingest");
  await invoke("reconcile", { daily: true });

  expect(await (await fetch(`${gateway.url}/console/main.js`)).text()).toContain("/v1/ops");
  expect([...invoked].sort()).toEqual(Object.keys(functions).sort());
  expect(cuadre.published).toMatchObject([{ type: "PaymentCaptured" }]);
  expect(await shop.eventTypes(payment)).toEqual(["PaymentCaptured", "RefundRequested", "RefundSucceeded"]);
  expect(await cuadre.sql("SELECT new_lines, unresolved_breaks FROM reconciliation_runs")).toEqual([
    { new_lines: 2, unresolved_breaks: 0 },
  ]);
});
