import { RemovalPolicy, SecretValue } from "aws-cdk-lib";
import { Secret } from "aws-cdk-lib/aws-secretsmanager";
import { Construct } from "constructs";
import { APP_LOGIN } from "./database.ts";

export class Secrets extends Construct {
  readonly databaseOwner = this.generated("DatabaseOwner", { username: "cuadre_owner" }, "password");
  readonly databaseApp = this.generated("DatabaseApp", { username: APP_LOGIN }, "password");
  readonly operatorKey = this.generated("OperatorKey", { name: "admin" }, "key");

  readonly psp = new Secret(this, "Psp", {
    description: "Credentials by PSP account name",
    secretStringValue: SecretValue.unsafePlainText("{}"),
    removalPolicy: RemovalPolicy.RETAIN,
  });

  private generated(id: string, template: object, generateStringKey: string): Secret {
    return new Secret(this, id, {
      generateSecretString: {
        secretStringTemplate: JSON.stringify(template),
        generateStringKey,
        excludePunctuation: true,
        passwordLength: 40,
      },
      removalPolicy: RemovalPolicy.RETAIN,
    });
  }
}
