import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { SendMessageCommand, SQSClient } from "@aws-sdk/client-sqs";
import { afterAll, beforeAll, expect } from "vitest";
import { gauges } from "../../functions/contract/metrics.ts";
import { routeKeys } from "../../functions/contract/route-keys.ts";
import { databaseRoles, functions, queues, roleOf } from "../../functions/contract/topology.ts";
import { withPsps } from "../../functions/handlers/wiring.ts";
import { RELEASE_SCHEMA } from "../../functions/platform/release.ts";
import { Cleanup } from "../../infra/local/cleanup.ts";
import { startGateway } from "../../infra/local/gateway.ts";
import { listen } from "../../infra/local/http.ts";
import { settingsOf } from "../../infra/local/lambdas.ts";
import { scratchDirectory } from "../../infra/local/scratch.ts";
import { recordAwsCalls } from "../support/aws-recorder.ts";
import { client } from "../support/client.ts";
import { CHARGE, test } from "../support/cuadre.ts";
import { captureLog, metricsIn } from "../support/log-lines.ts";
import { subscribe } from "../support/receiver.ts";
import { REVIEW_ALL } from "../support/risk.ts";
import { readTemplate, spell, synthesize } from "../support/template.ts";
import { fault } from "../support/wiretap.ts";

const run = promisify(execFile);
const cleanup = new Cleanup();
let assembly;
let [resources, all, lambda, nameOf, grantsOf] = [];

beforeAll(async () => {
  assembly = await scratchDirectory(cleanup);
  const { app, context } = JSON.parse(readFileSync("cdk.json", "utf8"));
  await synthesize(app, assembly, context);
  ({ resources, all, lambda, nameOf, grantsOf } = readTemplate(assembly, "Cuadre"));
});
afterAll(cleanup.run);

const WITH_LOGIN = Object.keys(functions).filter((name) => name !== "sender");

test("the function that calls merchants is outside the VPC, with no login and no secret", () => {
  const { VpcConfig, Environment } = lambda("sender");
  expect([VpcConfig, Object.keys(Environment.Variables)]).toEqual([
    undefined,
    ["DEPLOYMENT", "PEAK_PER_SECOND", "RESULT_QUEUE_URL"],
  ]);
  expect(grantsOf("sender").filter((grant) => !/^(logs|sqs):/.test(grant))).toEqual([]);
});

test("the functions that run for each payment drop Lambda's own lines, but none of ours, which carry the metrics", () => {
  for (const name of ["api", "webhooks"]) {
    const { LogFormat, SystemLogLevel, ApplicationLogLevel = "INFO" } = lambda(name).LoggingConfig;
    expect([LogFormat, SystemLogLevel, ApplicationLogLevel]).toEqual(["JSON", "WARN", "INFO"]);
  }
});

test("every function runs on Node 24, and only the migrator goes round the proxy", () => {
  const [proxy] = all("AWS::RDS::DBProxy");
  for (const name of Object.keys(functions)) {
    expect(lambda(name)).toMatchObject({
      Runtime: "nodejs24.x",
      Architectures: ["arm64"],
      Timeout: functions[name].timeoutSeconds,
    });
  }
  for (const name of WITH_LOGIN) {
    const url = JSON.stringify(lambda(name).Environment.Variables.DATABASE_URL);
    expect([url.includes(proxy.id), url.includes("sslmode=verify-full")]).toEqual([name !== "migrate", true]);
  }
});

test("each function logs in as its role, with a password that rotates and that the proxy knows", () => {
  const usernameIn = (secret) =>
    JSON.parse(resources[spell(secret)].Properties.GenerateSecretString.SecretStringTemplate).username;
  const rotations = all("AWS::SecretsManager::RotationSchedule");
  const rotated = rotations.map(({ SecretId }) => usernameIn(resources[spell(SecretId)].Properties.SecretId));

  for (const name of WITH_LOGIN) {
    const { DATABASE_URL, DATABASE_SECRET } = lambda(name).Environment.Variables;
    const login = `cuadre_${roleOf[name]}_login`;
    expect([new URL(spell(DATABASE_URL)).username, usernameIn(DATABASE_SECRET)]).toEqual([login, login]);
    expect(rotated).toContain(login);
  }
  expect(all("AWS::RDS::DBProxy")[0].Auth.map(({ SecretArn }) => usernameIn(SecretArn))).toEqual(
    databaseRoles.map((role) => `cuadre_${role}_login`),
  );
  for (const { DependsOn } of rotations) expect(DependsOn).toContain(all("Custom::Trigger")[0].id);
});

test("the API may invoke each of its functions, also for a path that no route has", () => {
  const allowed = all("AWS::Lambda::Permission").map(
    ({ FunctionName, SourceArn }) => `${nameOf(FunctionName)} ${spell(SourceArn).replace(/^[^/]*/, "")}`,
  );

  expect(allowed.sort()).toEqual(["api /*/$default", ...Object.keys(routeKeys).map((name) => `${name} /*/*/*`)].sort());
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

test("the proxy waits for the cluster, its target for the migrations, and the functions for its target", () => {
  const [[cluster], [proxy], [target]] = ["DBCluster", "DBProxy", "DBProxyTargetGroup"].map((type) =>
    all(`AWS::RDS::${type}`),
  );

  expect(proxy.DependsOn).toContain(cluster.id);
  expect(target.DependsOn).toContain(all("Custom::Trigger")[0].id);
  for (const name of Object.keys(functions).filter((other) => other !== "migrate"))
    expect(lambda(name).DependsOn).toContain(target.id);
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
    ["dispatcher", 1, undefined],
    ["sender", 1, undefined],
    ["refund-worker", 1, true],
    ["ingest", 1, undefined],
  ]);
});

test("the relay, recovery, loading, reconciliation and the monitor are scheduled", () => {
  expect(
    all("AWS::Scheduler::Schedule").map(({ ScheduleExpression, Target }) => [
      nameOf(Target.Arn),
      ScheduleExpression,
      Target.Input,
    ]),
  ).toEqual([
    ["relay", "rate(1 minute)", "{}"],
    ["dispatcher", "rate(1 minute)", "{}"],
    ["recovery", "rate(1 minute)", "{}"],
    ["fetch-reports", "rate(1 minute)", "{}"],
    ["ingest", "rate(1 minute)", "{}"],
    ["reconcile", "rate(1 minute)", "{}"],
    ["monitor", "rate(1 minute)", "{}"],
    ["reconcile", "cron(0 6 * * ? *)", '{"daily":true}'],
  ]);
});

test("the functions that call the PSP can reach Valkey, over TLS", () => {
  const [cache] = all("AWS::ElastiCache::ServerlessCache");
  const given = Object.keys(functions).filter((name) => lambda(name).Environment.Variables.REDIS_URL);

  expect([cache.Engine, given]).toEqual(["valkey", ["api", "operator", "refund-worker", "recovery"]]);
  expect(JSON.stringify(lambda("api").Environment.Variables.REDIS_URL)).toMatch(
    new RegExp(`rediss://.*${cache.id}.*:6379\\?cluster"`),
  );
  expect(all("AWS::EC2::SecurityGroupIngress")).toContainEqual(
    expect.objectContaining({
      GroupId: cache.SecurityGroupIds[0],
      SourceSecurityGroupId: lambda("api").VpcConfig.SecurityGroupIds[0],
      FromPort: 6379,
    }),
  );
});

test("each alarm of ours watches a metric that the code emits, and a gauge's also goes off on silence", async ({
  cuadre,
}) => {
  const lines = captureLog();
  const { DEPLOYMENT } = lambda("monitor").Environment.Variables;
  const { lambdas, shop } = await cuadre.anotherInstance({ DEPLOYMENT, LOG_LEVEL: "INFO" });
  await lambdas.invoke("monitor", {});
  cuadre.psp.on(CHARGE, ...Array(10).fill(fault.status(500)));
  for (let order = 0; order <= 10; order++) await shop.pay({ orderId: `O${order}` });
  await lambdas.runtime.counters.restart("pace:adyen", 60, Math.ceil(Date.now() / 1000) + 60);
  for (let order = 0; order < 12; order++) await withPsps(lambdas.runtimes.api).permits.now("adyen", "shop-3");
  cuadre.psp.on("GET /v1/reporting/report_types/payout_reconciliation.itemized.7", fault.status(500));
  await lambdas.invoke("fetch-reports", {});

  const alarms = all("AWS::CloudWatch::Alarm").filter(({ Namespace }) => Namespace === "Cuadre");
  for (const { Namespace, MetricName, Dimensions, TreatMissingData } of alarms) {
    expect(metricsIn(lines)).toContainEqual({ Namespace, MetricName, Dimensions, value: expect.any(Number) });
    expect(TreatMissingData).toBe(MetricName in gauges ? "breaching" : "notBreaching");
  }
  expect(alarms.map(({ MetricName }) => MetricName)).toEqual(expect.arrayContaining(Object.keys(gauges)));
  for (const { MetricName } of metricsIn(lines).filter(({ MetricName }) => MetricName !== "ReportRequestFailures")) {
    expect(spell(all("AWS::CloudWatch::Dashboard")[0].DashboardBody)).toContain(`"${MetricName}"`);
  }
});

test("every function and dead-letter queue is watched", () => {
  const watchedBy = (metric) =>
    all("AWS::CloudWatch::Alarm")
      .filter(({ MetricName, AlarmName }) => MetricName === metric && !AlarmName.includes("Rotation"))
      .map(({ Dimensions: [{ Value }] }) => spell(Value));
  const deadLetters = all("AWS::SQS::Queue").filter(({ RedrivePolicy }) => !RedrivePolicy);

  for (const metric of ["Errors", "Throttles"]) expect(watchedBy(metric).map(nameOf)).toEqual(Object.keys(functions));
  expect(watchedBy("ApproximateNumberOfMessagesVisible")).toEqual(deadLetters.map(({ id }) => id));
});

test("each rotation that fails has an alarm", () => {
  const rotators = all("AWS::SecretsManager::RotationSchedule").map(
    ({ HostedRotationLambda }) => HostedRotationLambda.RotationLambdaName,
  );
  const watched = all("AWS::CloudWatch::Alarm")
    .filter(
      ({ Namespace, MetricName, Threshold }) => `${Namespace} ${MetricName} ${Threshold}` === "AWS/Lambda Errors 1",
    )
    .map(({ Dimensions: [{ Value }] }) => Value);

  expect(rotators).toHaveLength(5);
  expect(watched).toEqual(expect.arrayContaining(rotators));
});

test("each alarm on a metric of AWS's takes the statistic that suits it", () => {
  const used = all("AWS::CloudWatch::Alarm")
    .filter(({ Namespace }) => Namespace !== "Cuadre")
    .flatMap(
      ({ Metrics, MetricName, Statistic }) =>
        Metrics?.filter(({ MetricStat }) => MetricStat).map(
          ({ MetricStat: { Metric, Stat } }) => `${Metric.MetricName} ${Stat}`,
        ) ?? `${MetricName} ${Statistic}`,
    );

  expect([...new Set(used)].sort()).toEqual([
    "5xx Sum",
    "ACUUtilization Maximum",
    "ApproximateAgeOfOldestMessage Maximum",
    "ApproximateNumberOfMessagesVisible Maximum",
    "Count Sum",
    "DatabaseConnectionsBorrowLatency Average",
    "DatabaseConnectionsCurrentlySessionPinned Sum",
    "Errors Sum",
    "Throttles Sum",
  ]);
});

test("each alarm reaches the topic, and points to an entry of the runbook that names it", () => {
  const entries = new Map(
    readFileSync("docs/runbook.md", "utf8")
      .split(/^## /m)
      .map((entry) => [entry.split("\n")[0].toLowerCase().replaceAll(" ", "-"), entry]),
  );
  for (const { AlarmName, AlarmDescription, AlarmActions } of all("AWS::CloudWatch::Alarm")) {
    expect(entries.get(AlarmDescription.split("runbook.md#")[1])).toContain(`${AlarmName.split("-").at(-1)}\``);
    expect(AlarmActions).toEqual([{ Ref: all("AWS::SNS::Topic")[0].id }]);
  }
  expect(all("AWS::SNS::TopicPolicy")[0].PolicyDocument.Statement).toContainEqual(
    expect.objectContaining({ Effect: "Allow", Principal: { Service: "cloudwatch.amazonaws.com" } }),
  );
});

test("the data is encrypted and kept, and the bucket is versioned and announces its files", () => {
  expect(all("AWS::RDS::DBCluster")).toMatchObject([
    {
      Engine: "aurora-postgresql",
      StorageEncrypted: true,
      StorageType: "aurora-iopt1",
      DeletionProtection: true,
      DeletionPolicy: "Retain",
      BackupRetentionPeriod: 35,
    },
  ]);
  expect(all("AWS::RDS::DBInstance")).toMatchObject([{ PubliclyAccessible: false }, { PubliclyAccessible: false }]);
  expect(all("AWS::SecretsManager::Secret").filter(({ DeletionPolicy }) => DeletionPolicy !== "Retain")).toEqual([]);
  expect(all("AWS::S3::Bucket")).toMatchObject([
    {
      DeletionPolicy: "Retain",
      PublicAccessBlockConfiguration: { BlockPublicPolicy: true, RestrictPublicBuckets: true },
      VersioningConfiguration: { Status: "Enabled" },
      NotificationConfiguration: { QueueConfigurations: [{ Event: "s3:ObjectCreated:*" }] },
    },
  ]);
});

/** For each local resource that a function's settings name, the one in the same place of the template's settings. */
function counterparts(name, local) {
  const leaves = (text) => (text.startsWith("{") ? JSON.stringify(JSON.parse(text)).match(/(?<=:")[^"]+/g) : [text]);
  return new Map(
    [...(roleOf[name] ? ["DATABASE_SECRET"] : []), ...functions[name].uses].flatMap((setting) => {
      const deployed = leaves(spell(lambda(name).Environment.Variables[setting]));
      return leaves(local[setting] ?? "").map((leaf, place) => [leaf, deployed[place]]);
    }),
  );
}

/** Without what Lambda itself does in the function's name: logging, joining the VPC and polling its queue. */
function grantsForCodeOf(name) {
  const isConsumer = Object.values(queues).some(({ consumer }) => consumer === name);
  return grantsOf(name).filter((grant) => !(isConsumer ? /^(logs:|ec2:|sqs:(?!Send))/ : /^(logs|ec2):/).test(grant));
}

test("each bundled handler does its job with the template's settings, and is granted exactly what it calls", async ({
  cuadre,
}) => {
  const recorders = {};
  async function invoke(name, event, remainingMs = 200_000) {
    const { Code, Environment } = lambda(name);
    const file = join(assembly, `asset.${Code.S3Key.replace(".zip", "")}`, `functions/handlers/${name}.mjs`);
    const isGiven = (variable) =>
      variable in Environment.Variables || /^(AWS_|LOG_LEVEL|WEBHOOKS_TO_LOOPBACK)/.test(variable);
    recorders[name] ??= await recordAwsCalls(cuadre.cleanup, cuadre.environment.AWS_ENDPOINT_URL);
    const settings = { ...settingsOf(name, cuadre.environment), AWS_ENDPOINT_URL: recorders[name].url };
    const env = Object.fromEntries(Object.entries(settings).filter(([variable]) => isGiven(variable)));
    const { stdout } = await run(
      process.execPath,
      ["test/support/invoke-bundle.js", file, JSON.stringify(event), remainingMs],
      { env },
    );
    return JSON.parse(stdout);
  }
  const consume = (queue, name) => cuadre.aws.queues.consume(queue, 0, (event) => invoke(name, event));
  const gateway = await startGateway(0, invoke);
  cuadre.cleanup.add(gateway.close);
  const shop = client(`${gateway.url}/v1`, cuadre.settings.merchants[0].apiKey);
  const ops = client(`${gateway.url}/v1/ops`, cuadre.settings.operatorKey);

  await cuadre.sql(
    `DROP SCHEMA public, ${RELEASE_SCHEMA} CASCADE; CREATE SCHEMA public; GRANT USAGE ON SCHEMA public TO public`,
  );
  await invoke("migrate", {});
  await ops.request("PUT", "/psp-accounts/stripe", {});
  await cuadre.sql("INSERT INTO merchants VALUES ('shop-1', 'stripe')");
  await cuadre.sql("INSERT INTO api_keys (key_hash, merchant_id) VALUES (sha256($1), 'shop-1')", [
    cuadre.settings.merchants[0].apiKey,
  ]);

  const endpoint = await subscribe(shop);
  const { body: payment } = await shop.pay({ source: "tok_sim_errorCharged", customerId: "ann" });
  await cuadre.passTime("1 minute");
  await invoke("recovery", {});
  await ops.refund(payment, { amount: payment.amount });
  await invoke("relay", {}, 0);
  await consume("refunds", "refund-worker");
  await invoke("dispatcher", {}, 0);
  await consume("deliveries", "sender");
  await consume("delivery-results", "dispatcher");
  expect(await endpoint.attempts()).toMatchObject([{ status: "DELIVERED" }]);
  const { headers, body } = await cuadre.webhook("refund.created");
  expect((await fetch(`${gateway.url}/v1/webhooks/stripe`, { method: "POST", headers, body })).status).toBe(200);
  const { body: upload } = await ops.post("/uploads", { pspAccount: "stripe", fileName: "a.csv" });
  await fetch(upload.uploadUrl, { method: "PUT", body: await cuadre.pspReport() });
  await consume("settlement-files", "ingest");
  const [file] = (await ops.get("/settlement-files")).body.data;
  await (await fetch((await ops.get(`/settlement-files/${file.id}/download`)).body.downloadUrl)).text();
  await ops.post("/months/2026-01/close", {});
  await cuadre.sql("UPDATE archive SET starts_at = now(); UPDATE webhook_inbox SET received_at = '2020-01-01'");
  await invoke("reconcile", {});

  await invoke("monitor", {});
  await cuadre.publishReport("stripe");
  const psps = cuadre.aws.secrets.get("psp");
  const cutShort = await listen(0, async (_, response) => response.write(Buffer.alloc(12e6), () => response.destroy()));
  cuadre.cleanup.add(cutShort.close);
  cuadre.aws.secrets.set("psp", { ...psps, stripe: { ...psps.stripe, filesUrl: cutShort.url } });
  // The first asks for a run of the report. The second finds it done, and aborts its upload when the download breaks off.
  for (const _ of [1, 2]) await cuadre.passTime("10 seconds").then(() => invoke("fetch-reports", {}));
  const sqs = new SQSClient(cuadre.aws.options);
  for (const [queue, { deadLetters: QueueUrl }] of Object.entries(JSON.parse(cuadre.environment.QUEUE_URLS))) {
    const order = queues[queue].fifo && { MessageGroupId: "a", MessageDeduplicationId: "a" };
    await sqs.send(new SendMessageCommand({ QueueUrl, MessageBody: "{}", ...order }));
    await ops.post(`/dead-letters/${queue}/redrive`, {});
  }
  await ops.get("/dead-letters");
  await ops.post("/merchants/shop-1/risk-rules/preview", { rule: REVIEW_ALL });

  for (const name of Object.keys(functions)) {
    const deployed = counterparts(name, settingsOf(name, cuadre.environment));
    const called = recorders[name].calls.map(
      ({ action, resource, suffix = "" }) => `${action} ${deployed.get(resource)}${suffix}`,
    );
    // An object is aborted only if it fails beyond 5 MiB, by the code with which fetch-reports does so here.
    if (name === "reconcile") called.push(...called.map((call) => call.replace("PutObject", "AbortMultipartUpload")));
    expect(new Set(called), name).toEqual(new Set(grantsForCodeOf(name)));
  }
  expect(await (await fetch(`${gateway.url}/console/main.js`)).text()).toContain("/v1/ops");
  expect(cuadre.published).toMatchObject([{ type: "PaymentCaptured" }]);
  expect(await shop.eventTypes(payment)).toEqual(["PaymentCaptured", "RefundRequested", "RefundSucceeded"]);
  expect(await cuadre.sql("SELECT new_lines, unresolved_breaks FROM reconciliation_runs")).toEqual([
    { new_lines: 2, unresolved_breaks: 0 },
  ]);
});
