import * as z from "zod";
import type { Memory } from "../../engine.js";
import { type DockerClient, ignoreStatus } from "./connection.js";

const statsSchema = z.object({
  memory_stats: z.object({
    usage: z.number(),
    limit: z.number(),
    // The names of cgroup v1 and v2.
    stats: z.object({ total_inactive_file: z.number(), inactive_file: z.number() }).partial().optional(),
  }),
});

/** In bytes, as `docker stats` counts them. Undefined where the container has stopped, or the engine does not count. */
export async function memoryOf(client: DockerClient, container: string): Promise<Memory | undefined> {
  // Otherwise the engine takes two samples, a second apart.
  const asked = client.docker.getContainer(container).stats({ stream: false, "one-shot": true });
  const found = statsSchema.safeParse(await ignoreStatus([404, 409], asked)).data?.memory_stats;
  if (!found) return undefined;
  const cache = found.stats?.total_inactive_file ?? found.stats?.inactive_file ?? 0;
  return { used: Math.max(0, found.usage - cache), limit: found.limit };
}
