import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { mayCall } from "../../functions/endpoints/addresses.ts";
import { parcelSender } from "../../functions/endpoints/send.ts";
import { answering, startReceiver } from "../support/receiver.ts";

async function attempt(url, reach) {
  const send = parcelSender({ allowsLoopback: true, ...reach });
  const [{ httpStatus, failure }] = await send({
    url,
    requests: [{ outboxId: 1, number: 1, headers: {}, body: "{}" }],
  });
  return [httpStatus, failure];
}

test("an endpoint that never answers is given up", async () => {
  const { url } = await startReceiver(() => {});
  expect(await attempt(url, { timeoutMs: 100 })).toEqual([null, "timeout"]);
});

test("an answer without end is cut off", async () => {
  let closed;
  const { url } = await startReceiver((response) => {
    closed = once(response, "close");
    const write = () => response.write("x".repeat(64_000), (error) => error || setImmediate(write));
    write();
  });

  expect(await attempt(url, { timeoutMs: 600_000 })).toEqual([200, null]);
  await closed;
});

test("a redirect is not followed", async () => {
  const target = await startReceiver();
  const { url } = await startReceiver(answering(307, { location: target.url }));
  expect([await attempt(url), target.calls]).toEqual([[307, "redirect"], []]);
});

test("a name is checked at each connection, and is not called while it has a private address", async () => {
  let connections = 0;
  const server = createServer((socket) => {
    connections++;
    socket.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  const url = `https://shop.test:${server.address().port}/hook`;

  const answers = [
    () => Promise.reject(Object.assign(new Error("No such name"), { code: "ENOTFOUND" })),
    async () => [{ address: "127.0.0.1", family: 4 }],
  ];
  const send = parcelSender({ allowsLoopback: false, resolve: () => answers.shift()() });
  const failure = async () => (await send({ url, requests: [{ headers: {}, body: "" }] }))[0].failure;
  expect([await failure(), await failure(), connections]).toEqual(["name_not_found", "private_address", 0]);

  await attempt(url, { resolve: async () => [{ address: "127.0.0.1", family: 4 }] });
  expect(connections).toBe(1);
});

test("only a public address may be called", () => {
  const others =
    "10.0.0.1 172.16.0.1 192.168.0.1 169.254.0.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 fd00::1 fe80::1 ::ffff:10.0.0.1 64:ff9b::a00:1";
  expect(others.split(" ").filter((address) => mayCall(address, false))).toEqual([]);
  expect(["93.184.216.34", "2606:2800:220:1::1"].every((address) => mayCall(address, false))).toBe(true);
});
