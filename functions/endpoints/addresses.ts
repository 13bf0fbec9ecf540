import ipaddr from "ipaddr.js";

/** Only the public internet, and on a local system also this machine. */
export function mayCall(address: string, allowsLoopback: boolean): boolean {
  const range = ipaddr.process(address).range();
  return range === "unicast" || (allowsLoopback && range === "loopback");
}

/** What can be told without looking the name up. Its addresses are checked for each connection, as they can change. */
export function objectionToUrl(text: string, allowsLoopback: boolean): string | undefined {
  if (!URL.canParse(text)) return "must be an absolute URL, such as https://shop.example/webhooks";
  const { protocol, hostname, username, password } = new URL(text);
  const host = hostname.replace(/^\[|\]$/g, "").replace(/^(.*\.)?localhost\.?$/, "127.0.0.1");
  const isAddress = ipaddr.isValid(host);

  if (username || password) return "must hold no user name or password; each delivery is signed";
  if (isAddress && !mayCall(host, allowsLoopback)) return "must be a public address";
  const isHere = isAddress && !mayCall(host, false);
  return protocol === "https:" || (protocol === "http:" && isHere) ? undefined : "must begin with https://";
}
