import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { ignoreStatus } from "../../../src/engines/docker/client/connection.js";
import type { OwnEngine } from "./own-engine.js";
import { type Fault, MOMENTS, type Round } from "./plan.js";

/** What `up` prints as each phase after start-up begins, and as the last one ends. */
const SIGNS = [
  /^(Run \d+ of|Resuming the)/m,
  /starting on/,
  /handing over/,
  /check probe passed/,
  / is done/,
  /ended \(/,
];

/** How long each phase took when it was last seen whole, so that the moments keep pace with the machine. */
const lengths = MOMENTS.map(() => 1_000);

/** Follows an `up` through its phases. Resolves once the round's moment has come, or with false if it never does. */
export async function awaitMoment(up, isOver: () => boolean, { moment, share }: Round): Promise<boolean> {
  const wanted = MOMENTS.indexOf(moment);
  let [phase, since, read] = [0, Date.now(), 0];
  for (; !isOver(); await sleep(5)) {
    const sign = SIGNS[phase]?.exec(up.output().slice(read));
    if (sign) {
      lengths[phase] = Date.now() - since;
      [phase, since, read] = [phase + 1, Date.now(), read + sign.index];
    }
    if (phase > wanted || (phase === wanted && Date.now() - since >= share * lengths[phase])) return true;
  }
  return false;
}

/** Each gives false where there was nothing to kill yet. */
export const STRIKES: Record<Fault, (engine: OwnEngine, up, round?: Round) => Promise<boolean>> = {
  agent: (engine) => kill(engine, "--full '^/bin/bash ./agent.sh'"),
  runner: (engine) => kill(engine, "--full '^/usr/local/bin/node .* serve$'"),
  postgres: (engine) => kill(engine, "--exact postgres"),
  engine: (engine) => kill(engine, "--exact dockerd"),
  proxy: (engine) => killContainer(engine, "proxy"),
  container: (engine) => killContainer(engine, "agent"),
  worker: (engine, _, { number, workers }) => killContainer(engine, `worker-${2 + (number % (workers - 1))}`),
  checker: (engine) => killContainer(engine, "checker"),
  async controller(_, up) {
    up.kill("SIGKILL");
    return (await up.exited).code === 137;
  },
  disk: fillDisk,
};

export async function fillDisk(engine: OwnEngine) {
  // The first takes what it can, and fails. The second takes the crumbs.
  const fill = "! fallocate --length 2G /disk/filler; ! cat /dev/zero >/disk/crumbs";
  expect(await engine.shell(fill)).toMatch(/cat: .*No space left on device/);
  return true;
}

/** What a user does before the next `up`. */
export async function heal(engine: OwnEngine, fault: Fault) {
  if (fault === "engine") await engine.start();
  if (fault === "disk") await engine.shell("rm /disk/filler /disk/crumbs");
}

async function kill(engine: OwnEngine, pattern: string) {
  const script = `for pid in $(pgrep ${pattern}); do if kill -KILL $pid; then echo killed; fi; done`;
  return (await engine.shell(script)).includes("killed");
}

async function killContainer({ docker }: OwnEngine, part: string) {
  const [found] = await docker.listContainers({ filters: { label: [`sandbox.part=${part}`] } });
  return found !== undefined && (await ignoreStatus([404, 409], docker.getContainer(found.Id).kill())) !== undefined;
}
