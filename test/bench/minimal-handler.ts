import middy from "@middy/core";
import pg from "pg";
import * as z from "zod";

const pool = new pg.Pool();
const request = z.object({ amount: z.int() });

export const handler = middy().handler(({ body }) => pool.query("SELECT $1", [request.parse(JSON.parse(body)).amount]));
