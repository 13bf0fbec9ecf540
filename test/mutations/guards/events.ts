import { sql } from "./paths.ts";

export const events = [
  {
    name: "the relay's lease",
    tests: "events",
    edits: [[sql("outbox", "relay"), "WHERE holder = p_holder OR expires_at <= now()", "WHERE true"]],
  },
  {
    name: "marking only what the bus accepted",
    tests: "events",
    edits: [["functions/outbox/relay.ts", "refusals[index] === null", "index >= 0"]],
  },
  {
    name: "a payment's events leaving in order",
    tests: "events",
    edits: [
      [
        sql("outbox", "relay"),
        "ORDER BY stream_id DESC, id LIMIT 1)\n    UNION",
        "ORDER BY stream_id DESC, id DESC LIMIT 1)\n    UNION",
      ],
    ],
  },
  {
    name: "the kit keeps an order's other payments",
    tests: "delivery-order",
    edits: [["sdk/orders.ts", "known.payments || excluded.payments", "excluded.payments"]],
  },
  {
    name: "a name with a private address is not called",
    tests: "endpoints/sender",
    edits: [["functions/endpoints/send.ts", "found.every(({ address }) => mayCall(address, allowsLoopback))", "true"]],
  },
  {
    name: "an endless answer is cut off",
    tests: "endpoints/sender",
    edits: [["functions/endpoints/send.ts", "if (bytes > MOST_BYTES_READ) response.destroy();", ""]],
  },
  {
    name: "the old secret stops signing",
    tests: "deliveries",
    edits: [[sql("endpoints", "deliveries"), "WHERE e.old_secret_until > now())", "WHERE true)"]],
  },
  {
    name: "a delivery whose sender died is made again",
    tests: "deliveries",
    edits: [[sql("endpoints", "deliveries"), "AND is_in_flight AND due_at <= now();", "AND false;"]],
  },
  {
    name: "an endpoint is its merchant's alone",
    tests: "deliveries",
    edits: [["functions/endpoints/routes.ts", "endpoint?.merchantId !== caller.id", "!endpoint"]],
  },
  {
    name: "a slow endpoint takes few senders",
    tests: "deliveries",
    edits: [[sql("endpoints", "deliveries"), "count(DISTINCT due_at) >= 2", "false"]],
  },
  {
    name: "a slow call is not made twice",
    tests: "events",
    edits: [["functions/outbox/relay.ts", " && !busy.has(message.id)", ""]],
  },
];
