// An extension for Pi, which tells it about the provider that the sandbox's config names.
import { once } from "node:events";
import { request } from "node:http";
import { Readable } from "node:stream";

export default function registerProvider(pi) {
  const { id, ...provider } = JSON.parse(process.env.SANDBOX_PI_PROVIDER);
  if (!provider.baseUrl) return;
  pi.registerProvider(id, provider);
  if (provider.baseUrl.startsWith("http:")) avoidTunnelTo(provider.baseUrl);
}

/**
 * Pi's fetch asks the proxy for a tunnel even to a plain http server, and the proxy refuses one, because it could not
 * check the paths inside. Node's own client sends the proxy each request as it is.
 */
function avoidTunnelTo(baseUrl) {
  const tunnelled = globalThis.fetch;
  globalThis.fetch = async (input, init) => {
    if (!String(input.url ?? input).startsWith(baseUrl)) return tunnelled(input, init);
    const asked = new Request(input, init);
    const options = { method: asked.method, headers: Object.fromEntries(asked.headers), signal: init?.signal };
    const body = Buffer.from(await asked.arrayBuffer());
    const [reply] = await once(request(asked.url, options).end(body), "response");
    return new Response(Readable.toWeb(reply), { status: reply.statusCode, headers: reply.headers });
  };
}
