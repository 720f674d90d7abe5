import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { messageOf } from "../../../../base/errors.js";
import type { Service } from "../../../../wire/services.js";
import { SetupError } from "../steps.js";

const LOOPBACK = "127.0.0.1";
const OPTIONS = { allowHalfOpen: true, noDelay: true };

/** Other services mean another container, so these stay for as long as the runner lives. */
const forwarded = new Set<number>();

/** Leads the service's published ports on the loopback address to the service. */
export async function forwardPorts({ name, forwards }: Service): Promise<void> {
  const due = forwards.filter(({ published }) => !forwarded.has(published));
  if (due.length === 0) return;
  const { address: host } = await lookup(name, 4);
  for (const { published, target } of due) {
    // In a pod, the service has this address itself.
    if (host !== LOOPBACK || published !== target) {
      const server = createServer(OPTIONS, (client) => join(client, connect({ host, port: target, ...OPTIONS })));
      await once(server.listen(published, LOOPBACK), "listening").catch((cause: unknown) => {
        throw new SetupError(`port ${published} cannot lead to the service ${name}`, {
          detail: messageOf(cause),
          remedy: `Give it other \`ports\` under services.add.${name}.`,
        });
      });
      // A connection that cannot be accepted, for want of file descriptors, must not end the runner.
      server.on("error", () => undefined).unref();
    }
    forwarded.add(published);
  }
}

function join(client: Socket, service: Socket): void {
  client.on("error", () => service.destroy());
  service.on("error", () => client.destroy());
  client.pipe(service).pipe(client);
}
