import { readFileSync } from "node:fs";
import Ajv from "ajv/dist/2020.js";

/** Closes each object, so that a field which is not described is an error here. */
function readClosed(name) {
  return JSON.parse(readFileSync(`docs/${name}`, "utf8"), (_, value) =>
    value?.type === "object" && value.properties ? { additionalProperties: false, ...value } : value,
  );
}

const api = readClosed("openapi.json");
const ajv = new Ajv({ strict: false, validateFormats: false })
  .addSchema(api, "api")
  .addSchema(readClosed("events.schema.json"), "events");
const templates = Object.keys(api.paths).map((template) => [
  template,
  new RegExp(`^${template.replace(/{\w+}/g, "[^/]+")}$`),
]);

function check(reference, value, what) {
  const validate = ajv.getSchema(reference);
  if (!validate) throw new Error(`${what} is not described`);
  if (!validate(value)) throw new Error(`${what} does not fit its schema: ${ajv.errorsText(validate.errors)}`);
}

export function checkEvent(event) {
  check("events", event, event.type);
}

export function checkAnswer(method, path, { status, body }) {
  const what = `The ${status} of ${method} ${path}`;
  if (status >= 400) return check("api#/components/schemas/Problem", body, what);

  const [template] = templates.find(
    ([name, pattern]) => pattern.test(path) && api.paths[name][method.toLowerCase()],
  ) ?? [""];
  const pointer = [
    "paths",
    template,
    method.toLowerCase(),
    "responses",
    `${status}`,
    "content",
    "application/json",
    "schema",
  ];
  check(`api#/${pointer.map((step) => encodeURIComponent(step.replaceAll("/", "~1"))).join("/")}`, body, what);
}
