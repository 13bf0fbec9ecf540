import { Stack } from "aws-cdk-lib";
import { AccessLogFormat } from "aws-cdk-lib/aws-apigateway";
import {
  HttpApi,
  type HttpMethod,
  HttpRoute,
  HttpRouteKey,
  LogGroupLogDestination,
} from "aws-cdk-lib/aws-apigatewayv2";
import { HttpLambdaIntegration } from "aws-cdk-lib/aws-apigatewayv2-integrations";
import { ServicePrincipal } from "aws-cdk-lib/aws-iam";
import { LogGroup } from "aws-cdk-lib/aws-logs";
import type { Construct } from "constructs";
import { DEFAULT_ROUTE, routeKeys } from "../../functions/contract/route-keys.ts";
import type { FunctionName } from "../../functions/contract/topology.ts";
import type { Deployment } from "./deployment.ts";
import { except } from "./exceptions.ts";
import type { Functions } from "./functions.ts";

// The only trace of a request that no function saw. Its id is the one in the functions' logs.
const ACCESS_LOG = {
  requestId: "$context.requestId",
  route: "$context.routeKey",
  status: "$context.status",
  durationMs: "$context.responseLatency",
  sourceIp: "$context.identity.sourceIp",
  failure: "$context.integrationErrorMessage",
};

export function createApi(scope: Construct, { name, preset }: Deployment): HttpApi {
  const api = new HttpApi(scope, "Api", { apiName: name, createDefaultStage: false });
  const logs = new LogGroup(api, "AccessLog", { retention: preset.logRetention, removalPolicy: preset.removalPolicy });
  api.addStage("Stage", {
    stageName: "$default",
    autoDeploy: true,
    accessLogSettings: {
      destination: new LogGroupLogDestination(logs),
      format: AccessLogFormat.custom(JSON.stringify(ACCESS_LOG)),
    },
  });
  except(api, "APIG4", "Each function checks its caller's key or the PSP's signature itself.");
  return api;
}

export function addRoutes(httpApi: HttpApi, functions: Functions["byName"]): void {
  for (const [name, keys] of Object.entries(routeKeys)) {
    // A permission for each route would outgrow the 20 KB of a function's policy.
    const integration = new HttpLambdaIntegration(name, functions[name as FunctionName], {
      scopePermissionToRoute: false,
    });
    if (keys.includes(DEFAULT_ROUTE)) {
      // The integration's permission wants a method and a path, and this route has neither.
      functions[name as FunctionName].addPermission("DefaultRoute", {
        principal: new ServicePrincipal("apigateway.amazonaws.com"),
        sourceArn: Stack.of(httpApi).formatArn({
          service: "execute-api",
          resource: httpApi.apiId,
          resourceName: "*/$default",
        }),
      });
    }
    for (const key of keys) {
      const [method, path = ""] = key.split(" ");
      const routeKey = key === DEFAULT_ROUTE ? HttpRouteKey.DEFAULT : HttpRouteKey.with(path, method as HttpMethod);
      new HttpRoute(httpApi, key, { httpApi, routeKey, integration });
    }
  }
}
