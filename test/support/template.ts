import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { functions } from "../../functions/contract/topology.ts";

/** The app alone, not the CDK command line, which would look for an account. It fails if a validation does. */
export function synthesize(command, assembly, context = {}) {
  const env = {
    PATH: process.env.PATH,
    CDK_OUTDIR: assembly,
    CDK_CONTEXT_JSON: JSON.stringify(context),
    CDK_DISABLE_CLI_TELEMETRY: "true",
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_ACCESS_KEY_ID: "none",
    AWS_SECRET_ACCESS_KEY: "none",
  };
  return promisify(execFile)("sh", ["-c", command], { env });
}

export function readTemplate(assembly, stack) {
  const resources = JSON.parse(readFileSync(join(assembly, `${stack}.template.json`), "utf8")).Resources;
  const all = (type) =>
    Object.entries(resources)
      .filter(([, { Type }]) => Type === type)
      .map(([id, resource]) => ({ id, ...resource, ...resource.Properties }));
  const lambda = (name) =>
    all("AWS::Lambda::Function").find(({ Handler }) => Handler === `functions/handlers/${name}.handler`);
  const nameOf = (reference) => Object.keys(functions).find((name) => spell(reference).includes(lambda(name).id));

  /** What the function's role allows, as "action resource". */
  const grantsOf = (name) =>
    all("AWS::IAM::Policy")
      .filter(({ Roles }) => Roles.map(spell).includes(spell(lambda(name).Role)))
      .flatMap(({ PolicyDocument }) => PolicyDocument.Statement)
      .flatMap(({ Action, Resource }) =>
        [Action].flat().flatMap((action) => [Resource].flat().map((resource) => `${action} ${spell(resource)}`)),
      );

  return { resources, all, lambda, nameOf, grantsOf };
}

/** A template's value as text, with each reference as the logical id that it points at. */
export function spell(value) {
  if (typeof value === "string") return value;
  const [separator, parts] = value["Fn::Join"] ?? [];
  return parts?.map(spell).join(separator) ?? value.Ref ?? value["Fn::GetAtt"]?.[0] ?? value["Fn::ImportValue"];
}
