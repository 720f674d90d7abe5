// Stands in for package indexes: serves the files in /srv/files.json by address, and notes each archive that it sends.
// A file that holds an address is a redirect.
import { appendFileSync, readFileSync } from "node:fs";
import { createServer } from "node:https";

const files = JSON.parse(readFileSync("/srv/files.json", "utf8"));

createServer({ cert: readFileSync("/srv/cert.pem"), key: readFileSync("/srv/key.pem") }, (request, reply) => {
  const body = files[`${request.headers.host}${request.url}`];
  if (body === undefined) return reply.writeHead(404).end();
  if (body.startsWith("https://")) return reply.writeHead(302, { location: body }).end();
  const isArchive = /\.(zip|whl|tgz)$/.test(request.url);
  if (isArchive) appendFileSync("/srv/downloads", `${request.url.split("/").at(-1)}\n`);
  const bytes = Buffer.from(body, isArchive ? "base64" : "utf8");
  const headers = isArchive ? { "cache-control": "max-age=31536000, immutable" } : { "content-type": "text/html" };
  reply.writeHead(200, { ...headers, "content-length": bytes.length }).end(bytes);
}).listen(443, () => console.log("listening"));
