// Runs one bundled handler as Lambda would: alone in a process, with only its settings.
const [file, event, remainingMs] = process.argv.slice(2);
const { handler } = await import(file);
const result = await handler(JSON.parse(event), { getRemainingTimeInMillis: () => Number(remainingMs) });
process.stdout.write(JSON.stringify(result ?? null), () => process.exit());
