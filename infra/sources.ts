import { createRequire } from "node:module";
import { dirname } from "node:path";

/** Found by the package's own name, since this file also runs from its compiled copy in dist. */
export const SOURCES = dirname(createRequire(import.meta.url).resolve("cuadre/package.json"));
