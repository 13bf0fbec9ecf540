// Merchants' endpoints, in a process of their own.
import { listen } from "../../infra/local/http.ts";

const server = await listen(0, async (request, response) => {
  request.resume();
  if (request.url !== "/hang") setTimeout(() => response.writeHead(204).end(), 100);
});
process.on("disconnect", process.exit).send(server.url);
