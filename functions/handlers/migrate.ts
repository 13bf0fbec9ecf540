import * as z from "zod";
import { setAdminKey } from "../core/access/keys.ts";
import { loginSecret } from "../platform/aws/secrets.ts";
import { openDatabase } from "../platform/database.ts";
import { migrate, provideAppLogin } from "../platform/migrations.ts";
import { type Handler, lambda, type Runtime } from "./wiring.ts";

const operatorSecret = z.object({ name: z.string(), key: z.string().min(32) });

export function create({ config, readSecret }: Runtime): Handler<unknown, void> {
  return async () => {
    const { username, password } = await readSecret(config.granted("DATABASE_OWNER_SECRET"), loginSecret);
    const operator = await readSecret(config.granted("OPERATOR_KEY_SECRET"), operatorSecret);
    const owner = openDatabase({ url: config.DATABASE_URL, user: username, password: async () => password });
    try {
      await migrate(owner);
      await provideAppLogin(owner, await readSecret(config.DATABASE_SECRET, loginSecret));
      await setAdminKey(owner, operator.name, operator.key);
    } finally {
      await owner.close();
    }
  };
}

export const handler = lambda(create);
