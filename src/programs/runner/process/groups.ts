// Under rootless Docker or userns-remap, a container has 65,536 ids, and setpriv fails on any other. 65534 is `nogroup`.
const FIRST = 60_000;
const LAST = 65_533;

export function isMarkingGroup(group: number): boolean {
  return group >= FIRST && group <= LAST;
}

/** Yields group ids with which to mark commands, in a cycle. An id that a server from setup still has is skipped. */
export function* freeGroups(isInUse: (group: number) => boolean): Generator<number, never> {
  for (let round = 0; ; round++) {
    let found = false;
    for (let group = FIRST; group <= LAST; group++) {
      if (round > 0 && isInUse(group)) continue;
      found = true;
      yield group;
    }
    if (!found) throw new Error("every group id is held by a process that was left running");
  }
}
