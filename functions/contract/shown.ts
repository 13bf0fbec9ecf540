export * from "./breaks.ts";
export * from "./console.ts";
export * from "./events.ts";
export * from "./resources.ts";
