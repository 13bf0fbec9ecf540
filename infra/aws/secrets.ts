import { SecretValue } from "aws-cdk-lib";
import { Secret } from "aws-cdk-lib/aws-secretsmanager";
import { Construct } from "constructs";
import { type DatabaseRole, databaseRoles } from "../../functions/contract/topology.ts";
import { except } from "./exceptions.ts";
import type { Preset } from "./presets.ts";

export type LoginName = DatabaseRole | "owner";

export function usernameOf(login: LoginName): string {
  return `cuadre_${login}_login`;
}

export class Secrets extends Construct {
  readonly logins: Record<LoginName, Secret>;
  readonly operatorKey: Secret;
  readonly webhookKey: Secret;
  readonly riskKey: Secret;
  readonly psp: Secret;

  constructor(scope: Construct, id: string, { removalPolicy }: Preset) {
    super(scope, id);
    const generated = (name: string, template: object, generateStringKey: string): Secret =>
      new Secret(this, name, {
        generateSecretString: {
          secretStringTemplate: JSON.stringify(template),
          generateStringKey,
          excludePunctuation: true,
          passwordLength: 40,
        },
        removalPolicy,
      });

    this.logins = Object.fromEntries(
      (["owner", ...databaseRoles] as const).map((login) => [
        login,
        generated(`${login}-login`, { username: usernameOf(login) }, "password"),
      ]),
    ) as Secrets["logins"];

    this.operatorKey = generated("OperatorKey", { name: "admin" }, "key");
    except(this.operatorKey, "SMG4", "A person holds this key, and replaces it by running the migrator.");

    this.webhookKey = generated("WebhookKey", {}, "key");
    except(this.webhookKey, "SMG4", "Every endpoint's secret is derived from it. A merchant rotates its own.");

    this.riskKey = generated("RiskKey", {}, "key");
    except(this.riskKey, "SMG4", "E-mails and addresses are hashed with it. A new one would restart every count.");

    this.psp = new Secret(this, "Psp", {
      description: "Credentials by PSP account name",
      secretStringValue: SecretValue.unsafePlainText("{}"),
      removalPolicy,
    });
    except(this.psp, "SMG4", "The PSP issues these credentials. The functions pick up new ones without a deployment.");
  }
}
