import type { Emit } from "../../base/progress.js";
import { describeEngine } from "../../engines/docker/client/connection.js";
import { listContainers } from "../../engines/docker/client/containers.js";
import { memoryOf } from "../../engines/docker/client/memory.js";
import { LABEL } from "../../engines/docker/labels.js";
import { crowdingWarning } from "../../report/crowding.js";
import type { Sandbox } from "./sandbox.js";

/** Call it once the sandbox's own container runs, so that of two that start at once, at least one sees the other. */
export async function warnOfCrowding({ engine }: Sandbox, emit: Emit): Promise<void> {
  const running = (await listContainers(engine, { [LABEL.part]: "agent" })).filter(({ running }) => running);
  if (running.length < 2) return;
  const [facts, tenants] = await Promise.all([
    describeEngine(engine),
    // Another sandbox may be on its way out, and must not fail this one.
    Promise.allSettled(running.map(({ id }) => memoryOf(engine, id))),
  ]);
  const known = tenants.flatMap((tenant) => (tenant.status === "fulfilled" ? (tenant.value ?? []) : []));
  const text = crowdingWarning(known, facts.memory);
  if (text) emit({ type: "warning", text });
}
