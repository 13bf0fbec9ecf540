import { randomUUID } from "node:crypto";
import { Command, InvalidArgumentError } from "commander";
import { isPaymentEvent, readEvent } from "../../../sdk/index.ts";
import { catchUp, consume } from "../consumer.ts";
import { type LocalService, startLocally } from "./start.ts";

// The SDK would otherwise warn about Node 20 at every command.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";

const program = new Command("order-service")
  .description("An order service that subscribes to the local Cuadre.")
  .option("--home <dir>", "the home of the running system", ".cuadre");

function minorUnits(text: string): number {
  if (!/^[1-9]\d{0,11}$/.test(text)) throw new InvalidArgumentError("Use a whole number, such as 2500 for 25.00 EUR.");
  return Number(text);
}

async function run(command: (local: LocalService) => Promise<unknown>): Promise<void> {
  const local = await startLocally(program.opts().home);
  console.log(JSON.stringify(await command(local).finally(local.service.close)));
}

async function listen({ service, subscription }: LocalService): Promise<never> {
  console.log("Listening. Stop it with Ctrl-C.");
  for (;;) {
    await subscription.deliver(async (messages) => {
      const response = await consume(service, messages);
      const failed = response.batchItemFailures.map(({ itemIdentifier }) => itemIdentifier);
      for (const { body } of messages.filter(({ messageId }) => !failed.includes(messageId))) {
        const event = readEvent(body);
        if (!isPaymentEvent(event)) continue;
        const order = await service.find(event.payment.orderId);
        console.log(`${event.type} #${event.sequence}: ${order ? `${order.id} is ${order.status}` : "no such order"}`);
      }
      return response;
    }, 1);
    await catchUp(service).catch((error) => console.error(`${error}`));
  }
}

program
  .command("listen")
  .description("follow the events, send refunds and report the orders")
  .action(() => run(listen));

program
  .command("place")
  .description("place an order")
  .argument("<order>", "up to 64 letters, digits, - or _")
  .argument("<amount>", "in minor units", minorUnits)
  .argument("<currency>", "such as EUR")
  .action((id, amount, currency) => run(({ service }) => service.place({ id, amount, currency })));

program
  .command("checkout <order> [source]")
  .description("pay for it with one of the simulator's sources (tok_visa)")
  .action((id, source = "tok_visa") =>
    run(({ service }) => service.checkout(id, { source, idempotencyKey: randomUUID() })),
  );

program
  .command("cancel <order>")
  .description("cancel it, unless it has shipped")
  .action((id) => run(({ service }) => service.cancel(id)));

program
  .command("show <order>")
  .description("print it")
  .action((id) => run(async ({ service }) => (await service.find(id)) ?? "not_found"));

await program.parseAsync().catch((error: Error) => program.error(`order-service: ${error.message}`));
