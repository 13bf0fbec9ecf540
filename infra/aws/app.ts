import { App, Stack } from "aws-cdk-lib";
import { Cuadre, type PresetName } from "./index.ts";

const app = new App();
const preset: PresetName | undefined = app.node.tryGetContext("preset");
// A stack of its own, so that asking for it can never weaken production.
const isDevelopment = preset === "development";
const stack = new Stack(app, isDevelopment ? "CuadreDevelopment" : "Cuadre", { terminationProtection: !isDevelopment });
new Cuadre(stack, "Service", { preset, restoreFrom: app.node.tryGetContext("restoreFrom") });
