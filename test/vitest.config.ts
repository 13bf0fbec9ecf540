import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: "test/support/servers.ts",
    testTimeout: 60_000,
    hookTimeout: 120_000,
    maxWorkers: 4,
    // Importing the whole system anew for each file would take a quarter of the run.
    isolate: false,
    expect: { poll: { timeout: 30_000, interval: 20 }, requireAssertions: true },
    env: {
      // Far from UTC and from the zones under test, so that nothing can lean on the server's own.
      TZ: "Pacific/Chatham",
      AWS_EC2_METADATA_DISABLED: "true",
      AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
    },
  },
});
