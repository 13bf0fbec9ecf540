import { Parser } from "saxen";
import type { Text } from "./bytes.ts";

export type Attributes = Partial<Record<string, string>>;

/** Names come without their namespace prefix. `text` is that of an element with no children. */
export interface Visitor {
  open?(name: string, attributes: () => Attributes): void;
  close?(name: string, text: string): void;
}

// Far beyond any spreadsheet's or statement's. They bound what the parser holds in memory.
const MAX_DEPTH = 100;
const MAX_LENGTH_BETWEEN_TAGS = 1024 * 1024;

/** Pauses after each chunk, so that the caller can take what its visitor has gathered. */
export async function* visitInSteps(
  xml: Text,
  visitor: Visitor,
  damaged: (cause: string) => Error,
): AsyncGenerator<void> {
  let text = "";
  let depth = 0;
  let lengthSinceTag = 0;
  const refuse = (cause: string): never => {
    throw damaged(cause);
  };
  const malformed = (): never => refuse("its XML is malformed or cut short");

  const parser = new Parser()
    .on("openTag", (name, attributes, decode) => {
      if (++depth > MAX_DEPTH) refuse("its XML is nested too deeply");
      text = "";
      lengthSinceTag = 0;
      visitor.open?.(localName(name), () => {
        const decoded: Attributes = {};
        for (const [key, value] of Object.entries(attributes())) decoded[localName(key)] = decode(value);
        return decoded;
      });
    })
    .on("closeTag", (name) => {
      depth -= 1;
      visitor.close?.(localName(name), text);
      text = "";
    })
    .on("text", (more, decode) => (text += decode(more)))
    .on("cdata", (more) => (text += more))
    .on("attention", () => refuse("its XML has a document type, which could define entities"))
    .on("error", malformed)
    .on("warn", malformed);

  for await (const chunk of xml) {
    if (lengthSinceTag > MAX_LENGTH_BETWEEN_TAGS) refuse("a text in it is too long");
    lengthSinceTag += chunk.length;
    parser.write(chunk);
    yield;
  }
  parser.end();
}

function localName(name: string): string {
  return name.slice(name.indexOf(":") + 1);
}
