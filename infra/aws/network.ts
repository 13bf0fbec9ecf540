import * as ec2 from "aws-cdk-lib/aws-ec2";
import { LogGroup } from "aws-cdk-lib/aws-logs";
import type { Construct } from "constructs";
import type { Preset } from "./presets.ts";

export interface NetworkProps {
  /** By default a new one, in two zones. */
  vpc?: ec2.IVpc;
  /** They must reach the PSP and AWS's APIs. By default the private subnets with egress. */
  functionSubnets?: ec2.SubnetSelection;
  /** For the database and Valkey. By default the isolated subnets, or else the functions'. */
  dataSubnets?: ec2.SubnetSelection;
}

export type Network = Required<NetworkProps>;

export function networkOf(scope: Construct, props: NetworkProps, preset: Preset): Network {
  const {
    vpc = createVpc(scope, preset),
    functionSubnets = { subnetType: ec2.SubnetType.PRIVATE_WITH_EGRESS, onePerAz: true },
    dataSubnets = vpc.isolatedSubnets.length > 0
      ? { subnetType: ec2.SubnetType.PRIVATE_ISOLATED, onePerAz: true }
      : functionSubnets,
  } = props;

  if (vpc.selectSubnets(dataSubnets).hasPublic) throw new Error("The database's subnets must be private.");
  return { vpc, functionSubnets, dataSubnets };
}

function createVpc(scope: Construct, { isRedundant, logRetention: retention, removalPolicy }: Preset): ec2.IVpc {
  const refusals = new LogGroup(scope, "RefusedTraffic", { retention, removalPolicy });
  return new ec2.Vpc(scope, "Vpc", {
    maxAzs: 2,
    natGateways: isRedundant ? 2 : 1,
    gatewayEndpoints: { S3: { service: ec2.GatewayVpcEndpointAwsService.S3 } },
    flowLogs: {
      Refused: {
        trafficType: ec2.FlowLogTrafficType.REJECT,
        destination: ec2.FlowLogDestination.toCloudWatchLogs(refusals),
      },
    },
    subnetConfiguration: [
      { name: "nat", subnetType: ec2.SubnetType.PUBLIC },
      { name: "functions", subnetType: ec2.SubnetType.PRIVATE_WITH_EGRESS },
      { name: "database", subnetType: ec2.SubnetType.PRIVATE_ISOLATED },
    ],
  });
}
