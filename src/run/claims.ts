import * as z from "zod";
import type { EventOf, TaskState } from "./events.js";
import type { RunState } from "./state.js";

// A sandbox claims a task before it works on it, so that no other does. The agent's claim to be done is in claim.ts.

/** Another sandbox's claim on a task. */
export const foreignClaimSchema = z.object({
  sandbox: z.string(),
  state: z.enum(["working", "done", "blocked"]),
  /** It is done there, and its commits are on this sandbox's branch too. */
  merged: z.boolean().optional(),
});
export type ForeignClaim = z.infer<typeof foreignClaimSchema>;

/** What the other sandboxes have claimed, by task id. */
export type ForeignClaims = Map<string, ForeignClaim>;

/** What has changed since the journal last heard of the other sandboxes, if anything. */
export function claimChanges(
  known: ForeignClaims | undefined,
  rivals: ForeignClaims,
): Omit<EventOf<"claims.read">, "v" | "seq" | "time"> | undefined {
  const taken = [];
  for (const [task, rival] of rivals) {
    const was = known?.get(task);
    const isSame = was?.sandbox === rival.sandbox && was.state === rival.state && was.merged === rival.merged;
    if (!isSame) taken.push({ task, ...rival });
  }
  const freed = [...(known?.keys() ?? [])].filter((task) => !rivals.has(task));
  if (known && taken.length + freed.length === 0) return undefined;
  return { type: "claims.read", taken, freed };
}

export function foreignClaimOn({ rivals }: RunState, task: string): ForeignClaim | undefined {
  return rivals?.get(task);
}

/** Work that is done only in another sandbox is not here to build on, whatever the backlog says of it. */
export function unmetDependencies(state: RunState, { dependsOn, closedBlockers }: TaskState): string[] {
  const unmet = dependsOn.filter((id) => {
    const rival = foreignClaimOn(state, id);
    return rival?.state === "done" ? !rival.merged : state.tasks.get(id)?.status !== "done";
  });
  for (const id of closedBlockers ?? []) {
    const rival = foreignClaimOn(state, id);
    if (rival?.state === "done" && !rival.merged) unmet.push(id);
  }
  return unmet;
}
