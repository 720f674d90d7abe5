import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

export const TOKEN = "made-up-token";

/**
 * A registry that refuses every image, and notes the logins and tokens that it is sent. With `Bearer` it hands out
 * tokens, as Docker Hub does. It listens on this machine's loopback address, which the engine must share.
 */
export async function refusingRegistry(scheme: "Basic" | "Bearer") {
  const sent = new Set<string>();
  const server = createServer(({ method, url, headers: { authorization, host } }, reply) => {
    const [kind, value] = authorization?.split(" ") ?? [];
    if (value) sent.add(kind === "Basic" ? atob(value) : value);
    reply.setHeader("Content-Type", "application/json");
    // A client tries OAuth first, and then asks with GET.
    if (url.startsWith("/token")) return reply.writeHead(method === "GET" ? 200 : 404).end(`{"token":"${TOKEN}"}`);
    reply.writeHead(401, { "WWW-Authenticate": `${scheme} realm="http://${host}/token",service="test"` });
    reply.end(JSON.stringify({ errors: [{ code: "UNAUTHORIZED", message: "authentication required" }] }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { host: `127.0.0.1:${server.address().port}`, sent };
}
