export * from "./banks.ts";
export * from "./breaks.ts";
export * from "./closing.ts";
export * from "./console.ts";
export * from "./endpoints.ts";
export * from "./events.ts";
export * from "./resources.ts";
export * from "./risk.ts";
