import { count } from "../base/format.js";
import type { Work } from "../controller/api/types.js";
import { isUnlanded, sandboxRef } from "../git/names.js";
import { commitCount } from "../report/phrases.js";
import { type Line, line } from "./line.js";

/** Where a sandbox's work is on the host, and what to do with it. */
export function fetchedLines(name: string, fetched: Work | undefined): Line[] {
  if (!fetched) return [];
  const { branch, checked, allChecked, merged, stuck, unchecked, head, wip, rescues, feedback, backlog } = fetched;
  const tip = stuck ? sandboxRef(name, "good") : branch;
  return [
    checked > 0
      ? line(`${commitCount(checked, allChecked)} on ${tip}${merged ? ", all merged" : ""}`, "heading")
      : line(`Nothing to merge: ${branch} has no new commit`),
    ...(allChecked === false
      ? [line(`  warning: a check was red or absent on this work. See: sandbox report ${name}`, "warning")]
      : []),
    ...(stuck ? [line(`  warning: the branch ${branch} did not move: ${stuck}`, "warning")] : []),
    ...(unchecked > 0 ? [line(`  ${count(unchecked, "unchecked commit")}: ${head}`)] : []),
    ...(wip ? [line(`  uncommitted changes: ${wip}`)] : []),
    ...rescues.map((ref) => line(`  ${isUnlanded(ref) ? "not landed yet" : "set aside"}: ${ref}`)),
    ...(backlog ? [line(`  the untracked backlog, as it stands now: ${backlog}`)] : []),
    ...(feedback ? [line(`  the agent's feedback: ${feedback}`)] : []),
    ...(checked > 0 && !merged
      ? [line(`Look at the work: git log -p HEAD..${tip}`), line(`Take it in: sandbox merge ${name}`)]
      : []),
  ];
}
