import { randomInt } from "node:crypto";
import { messageOf, SandboxError } from "../../base/errors.js";

/** Reserved for documentation: no real host is in them, yet the proxy does not refuse them as private. */
const RANGES = ["203.0.113", "192.0.2"];
const SUBNETS = RANGES.flatMap((range) => Array.from({ length: 16 }, (_, index) => `${range}.${index * 16}/28`));

/** Calls `create` with one small documentation subnet after another, until the engine finds no overlap. */
export async function onFreeSubnet<T>(create: (subnet: string) => Promise<T>): Promise<T> {
  const start = randomInt(SUBNETS.length);
  for (const subnet of [...SUBNETS.slice(start), ...SUBNETS.slice(0, start)]) {
    try {
      return await create(subnet);
    } catch (error) {
      if (!/overlap/i.test(messageOf(error))) throw error;
    }
  }
  throw new SandboxError("Docker networks take up all of 203.0.113.0/24 and 192.0.2.0/24", {
    remedy: "Remove those that you no longer need: docker network ls",
  });
}
