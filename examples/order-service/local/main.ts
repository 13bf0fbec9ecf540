import { randomUUID } from "node:crypto";
import { Command } from "commander";
import { isPaymentEvent, readEvent } from "../../../sdk/index.ts";
import { catchUp, consume } from "../consumer.ts";
import { type LocalService, startLocally } from "./start.ts";

const program = new Command("order-service")
  .description("An order service that subscribes to the local Cuadre.")
  .option("--home <dir>", "the home of the running system", ".cuadre");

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
  .command("place <order> <amount> <currency>")
  .description("place an order; the amount is in minor units")
  .action((id, amount, currency) => run(({ service }) => service.place({ id, amount: Number(amount), currency })));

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
