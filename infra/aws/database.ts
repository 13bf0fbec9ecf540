import { Duration, RemovalPolicy } from "aws-cdk-lib";
import * as ec2 from "aws-cdk-lib/aws-ec2";
import * as rds from "aws-cdk-lib/aws-rds";
import { HostedRotation, type ISecret } from "aws-cdk-lib/aws-secretsmanager";
import { Construct, type IDependable } from "constructs";
import { sizesFor } from "../../functions/contract/sizes.ts";
import { databaseRoles } from "../../functions/contract/topology.ts";
import type { Deployment } from "./deployment.ts";
import { except } from "./exceptions.ts";
import { RestoreGuard } from "./restore-guard.ts";
import { type LoginName, type Secrets, usernameOf } from "./secrets.ts";

const DATABASE_NAME = "cuadre";

export interface DatabaseProps {
  /** Aurora capacity units, of each instance. By default they follow from the peak. */
  capacity?: { min: number; max: number };
  /** Instances of this type, in place of serverless ones. They cost less under a steady load, and do not grow for a sale. */
  instanceType?: ec2.InstanceType;
  /** A cluster snapshot. Setting or changing it replaces the database, and it cannot be removed: see the runbook. */
  restoreFrom?: string;
}

export class Database extends Construct {
  readonly cluster: rds.DatabaseCluster;
  readonly isServerless: boolean;
  readonly proxy: rds.DatabaseProxy;
  /** Until this exists the proxy leads nowhere. After a restore, its update is what moves the traffic. */
  readonly proxyTarget: rds.CfnDBProxyTargetGroup;
  /** The names of the functions that rotate the passwords. */
  readonly rotators: Partial<Record<LoginName, string>> = {};

  constructor(
    scope: Construct,
    id: string,
    private readonly deployment: Deployment,
    private readonly logins: Secrets["logins"],
    {
      capacity = deployment.preset.capacity ?? sizesFor(deployment.peak).capacity,
      instanceType,
      restoreFrom,
    }: DatabaseProps,
  ) {
    super(scope, id);
    const { name, preset, network } = deployment;
    const placement = { vpc: network.vpc, vpcSubnets: network.dataSubnets };
    const isKept = preset.removalPolicy === RemovalPolicy.RETAIN;

    this.isServerless = !instanceType;
    // The reader scales with the writer, or a failover would land on a small instance.
    const instance = (id: "Writer" | "Reader"): rds.IClusterInstance =>
      instanceType
        ? rds.ClusterInstance.provisioned(id, { publiclyAccessible: false, instanceType })
        : rds.ClusterInstance.serverlessV2(id, {
            publiclyAccessible: false,
            scaleWithWriter: id === "Reader" || undefined,
          });

    this.cluster = new rds.DatabaseCluster(this, "Cluster", {
      defaultDatabaseName: DATABASE_NAME,
      credentials: rds.Credentials.fromSecret(logins.owner, usernameOf("owner")),
      engine: rds.DatabaseClusterEngine.auroraPostgres({ version: rds.AuroraPostgresEngineVersion.VER_17_9 }),
      writer: instance("Writer"),
      readers: preset.isRedundant ? [instance("Reader")] : [],
      serverlessV2MinCapacity: capacity.min,
      serverlessV2MaxCapacity: capacity.max,
      // Terse, because an error's detail can quote a row with its payment token. A failed statement can hold a password.
      parameters: { "rds.force_ssl": "1", log_error_verbosity: "terse", log_min_error_statement: "panic" },
      storageEncrypted: true,
      storageType: preset.isIoOptimized ? rds.DBClusterStorageType.AURORA_IOPT1 : undefined,
      backup: { retention: Duration.days(preset.backupDays) },
      deletionProtection: isKept,
      removalPolicy: preset.removalPolicy,
      ...placement,
    });
    const cluster = this.cluster.node.defaultChild as rds.CfnDBCluster;
    cluster.node.addDependency(new RestoreGuard(this, "RestoreGuard", restoreFrom));
    if (restoreFrom) restore(cluster, restoreFrom);
    except(this.cluster, "RDS6", "Logins use passwords: IAM limits the rate of new connections, which a sale needs.");
    if (!isKept) except(this.cluster, "RDS10", "The development preset is meant to be thrown away.");

    this.proxy = new rds.DatabaseProxy(this, "Proxy", {
      dbProxyName: name,
      proxyTarget: rds.ProxyTarget.fromCluster(this.cluster),
      secrets: databaseRoles.map((role) => logins[role]),
      clientPasswordAuthType: rds.ClientPasswordAuthType.POSTGRES_SCRAM_SHA_256,
      borrowTimeout: Duration.seconds(5),
      maxConnectionsPercent: 80,
      ...placement,
    });
    // The proxy needs RDS's service-linked role, which an account gets with its first cluster.
    (this.proxy.node.defaultChild as rds.CfnDBProxy).node.addDependency(cluster);
    this.proxyTarget = this.proxy.node.findChild("ProxyTargetGroup") as rds.CfnDBProxyTargetGroup;
  }

  /** Only the owner goes round the proxy. */
  urlOf(login: LoginName): string {
    const host = login === "owner" ? this.cluster.clusterEndpoint.hostname : this.proxy.endpoint;
    return `postgres://${usernameOf(login)}@${host}:5432/${DATABASE_NAME}?sslmode=verify-full`;
  }

  /** Setting up a rotation tests its login, which only exists after the migrations. */
  rotatePasswordsAfter(migrations: IDependable): void {
    const { name, preset, network } = this.deployment;
    if (!preset.rotatesPasswords) {
      for (const secret of Object.values(this.logins))
        except(secret, "SMG4", "The development preset does not rotate.");
      return;
    }

    const securityGroup = new ec2.SecurityGroup(this, "Rotation", { vpc: network.vpc });
    securityGroup.connections.allowTo(this.cluster, ec2.Port.POSTGRES);

    for (const [login, secret] of Object.entries(this.logins)) {
      // Attaching writes the cluster's address into the secret, where the rotation looks for it.
      const attached = login === "owner" ? (this.cluster.secret as ISecret) : secret.attach(this.cluster);
      const functionName = `${name}-rotate-${login}`;
      this.rotators[login as LoginName] = functionName;
      const schedule = attached.addRotationSchedule("Rotation", {
        automaticallyAfter: Duration.days(30),
        rotateImmediatelyOnUpdate: false,
        hostedRotation: HostedRotation.postgreSqlSingleUser({
          functionName,
          vpc: network.vpc,
          vpcSubnets: network.functionSubnets,
          securityGroups: [securityGroup],
        }),
      });
      schedule.node.addDependency(migrations);
    }
  }
}

function restore(cluster: rds.CfnDBCluster, snapshot: string): void {
  cluster.snapshotIdentifier = snapshot;
  // These come from the snapshot.
  for (const name of ["MasterUsername", "MasterUserPassword", "DatabaseName", "StorageEncrypted"]) {
    cluster.addPropertyDeletionOverride(name);
  }
}
