import { randomBytes } from "node:crypto";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer } from "node:net";
import * as z from "zod";
import type { Target } from "../../wall-probes.js";
import type { DockerClient } from "../client/connection.js";
import { ownAddresses } from "../own-address.js";

const boundSchema = z.object({ port: z.int() });

/** Runs `use` while this process listens too. To a remote engine, this machine's addresses mean other hosts. */
export async function withOwnListener<T>(client: DockerClient, use: (target: Target) => Promise<T>): Promise<T> {
  const word = randomBytes(8).toString("hex");
  if (!client.isLocal) return use({ addresses: [], tcp: 0, udp: 0, word });
  // A caller that has hung up needs no answer.
  const tcp = createServer((socket) => socket.on("error", () => socket.destroy()).end(word, () => socket.destroy()));
  const udp = createSocket("udp4", (_, { address, port }) => port > 0 && udp.send(word, port, address));
  try {
    await Promise.all([once(tcp.listen(0, "0.0.0.0"), "listening"), once(udp.bind(0), "listening")]);
    const addresses = ownAddresses().map(({ address }) => address);
    return await use({ addresses, tcp: boundSchema.parse(tcp.address()).port, udp: udp.address().port, word });
  } finally {
    tcp.close();
    udp.close();
  }
}
