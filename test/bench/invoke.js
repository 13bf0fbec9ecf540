// Runs one bundled handler, alone in a process as on Lambda, and tells its peak memory in MB.
const [file, event] = process.argv.slice(2);
const { handler } = await import(file);
await handler(JSON.parse(event), { getRemainingTimeInMillis: () => 900_000 });
process.send((process.resourceUsage().maxRSS * 1024) / 1e6, () => process.exit());
