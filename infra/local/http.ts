import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";

export const LOOPBACK = "127.0.0.1";

export interface Server {
  url: string;
  close(): Promise<void>;
}

/** Port 0 picks a free one. */
export async function listen(
  port: number,
  serve: (request: IncomingMessage, response: ServerResponse) => Promise<void>,
): Promise<Server> {
  const server = createServer({ requestTimeout: 0, keepAliveTimeout: 65_000 }, (request, response) => {
    serve(request, response).catch((error: Error) => {
      if (response.headersSent) response.destroy();
      else sendJson(response, 500, { message: error.message });
    });
  });
  await once(server.listen(port, LOOPBACK), "listening");

  return {
    url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

export async function freePort(): Promise<string> {
  const probe = await listen(0, async () => {});
  await probe.close();
  return new URL(probe.url).port;
}

export function urlOf(request: Pick<IncomingMessage, "url">): URL {
  return new URL(`http://${LOOPBACK}${request.url}`);
}

export function sendJson(response: ServerResponse, status: number, body: unknown, headers = {}): void {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}
