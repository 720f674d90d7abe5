import type { ForeignClaim, ForeignClaims } from "../backlog/claim.js";
import type { EventOf, TaskState } from "./events.js";
import type { RunState } from "./state.js";

/** The event that records how the other sandboxes' claims differ from those in the journal, if they do. */
export function claimChanges(
  known: ForeignClaims | undefined,
  current: ForeignClaims,
): Omit<EventOf<"claims.read">, "v" | "seq" | "time"> | undefined {
  const taken = [];
  for (const [task, claim] of current) {
    const previous = known?.get(task);
    const isSame =
      previous?.sandbox === claim.sandbox && previous.state === claim.state && previous.merged === claim.merged;
    if (!isSame) taken.push({ task, ...claim });
  }
  const freed = [...(known?.keys() ?? [])].filter((task) => !current.has(task));
  if (known && taken.length + freed.length === 0) return undefined;
  return { type: "claims.read", taken, freed };
}

export function foreignClaimOn({ foreignClaims }: RunState, task: string): ForeignClaim | undefined {
  return foreignClaims?.get(task);
}

/** Work that is done only in another sandbox is not here to build on, whatever the backlog says of it. */
export function unmetDependencies(state: RunState, { dependsOn, closedBlockers }: TaskState): string[] {
  const unmet = dependsOn.filter((id) => {
    const claim = foreignClaimOn(state, id);
    return claim?.state === "done" ? !claim.merged : state.tasks.get(id)?.status !== "done";
  });
  for (const id of closedBlockers ?? []) {
    const claim = foreignClaimOn(state, id);
    // The issue of a rejected task is reopened only a moment later.
    const blocker = state.tasks.get(id);
    const isRejected = blocker?.rejected !== undefined && blocker.status !== "done";
    if ((claim?.state === "done" && !claim.merged) || isRejected) unmet.push(id);
  }
  return unmet;
}
