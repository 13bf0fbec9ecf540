import pg from "pg";
import { createTables } from "./database.ts";
import { createOrderService, type OrderService } from "./service.ts";

const API_TIMEOUT_MS = 20_000;

export interface Settings {
  databaseUrl: string;
  apiUrl: string;
  apiKey: string;
  merchantId: string;
}

/** The service on a real pool and a real network. */
export async function connect({
  databaseUrl,
  ...cuadre
}: Settings): Promise<OrderService & { close(): Promise<void> }> {
  const db = new pg.Pool({ connectionString: databaseUrl, connectionTimeoutMillis: 5_000 });
  // A broken connection also fails its next query, which is where we deal with it.
  db.on("error", () => {});
  db.on("connect", (client) => client.on("error", () => {}));
  await createTables(db);

  const service = createOrderService({
    ...cuadre,
    db,
    fetch: (url, init) => fetch(url, { ...init, signal: AbortSignal.timeout(API_TIMEOUT_MS) }),
  });
  return { ...service, close: () => db.end() };
}
