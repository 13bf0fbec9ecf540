import { Duration, RemovalPolicy } from "aws-cdk-lib";
import * as ec2 from "aws-cdk-lib/aws-ec2";
import * as rds from "aws-cdk-lib/aws-rds";
import type { ISecret } from "aws-cdk-lib/aws-secretsmanager";
import { Construct } from "constructs";

export const APP_LOGIN = "cuadre_functions";
const DATABASE_NAME = "cuadre";

interface DatabaseProps {
  vpc: ec2.IVpc;
  owner: ISecret;
  app: ISecret;
}

export class Database extends Construct {
  readonly cluster: rds.DatabaseCluster;
  readonly proxy: rds.DatabaseProxy;

  constructor(scope: Construct, id: string, { vpc, owner, app }: DatabaseProps) {
    super(scope, id);
    const vpcSubnets = { subnetType: ec2.SubnetType.PRIVATE_ISOLATED };

    this.cluster = new rds.DatabaseCluster(this, "Cluster", {
      engine: rds.DatabaseClusterEngine.auroraPostgres({ version: rds.AuroraPostgresEngineVersion.VER_17_9 }),
      credentials: rds.Credentials.fromSecret(owner),
      defaultDatabaseName: DATABASE_NAME,
      writer: rds.ClusterInstance.serverlessV2("Writer"),
      // Or a failover would land on a small instance.
      readers: [rds.ClusterInstance.serverlessV2("Reader", { scaleWithWriter: true })],
      serverlessV2MinCapacity: 2,
      serverlessV2MaxCapacity: 64,
      // Terse, because an error's detail can quote a row with its payment token.
      parameters: { "rds.force_ssl": "1", log_error_verbosity: "terse" },
      storageEncrypted: true,
      backup: { retention: Duration.days(35) },
      deletionProtection: true,
      removalPolicy: RemovalPolicy.RETAIN,
      vpc,
      vpcSubnets,
    });

    this.proxy = new rds.DatabaseProxy(this, "Proxy", {
      proxyTarget: rds.ProxyTarget.fromCluster(this.cluster),
      secrets: [app],
      clientPasswordAuthType: rds.ClientPasswordAuthType.POSTGRES_SCRAM_SHA_256,
      borrowTimeout: Duration.seconds(5),
      maxConnectionsPercent: 80,
      vpc,
      vpcSubnets,
    });
  }

  get proxyUrl(): string {
    return urlOf(this.proxy.endpoint);
  }

  get writerUrl(): string {
    return urlOf(this.cluster.clusterEndpoint.hostname);
  }
}

function urlOf(host: string): string {
  return `postgres://${APP_LOGIN}@${host}:5432/${DATABASE_NAME}?sslmode=verify-full`;
}
