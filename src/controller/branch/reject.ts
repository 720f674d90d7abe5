import { randomUUID } from "node:crypto";
import { SandboxError, UsageError } from "../../base/errors.js";
import { list } from "../../base/format.js";
import type { Rejection } from "../api/shipping-types.js";
import { fetchWork } from "../sandbox/fetch.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { type Asking, withBranch } from "./session.js";

export type Rejecting = {
  task: string;
  why: string;
  /** Whether the later tasks that rest on it are to go too. */
  confirm(dependants: string[]): Promise<boolean>;
  /** How this front end's user says so beforehand. */
  dependantsOption: string;
};

/** Takes a task's changes back off the branch, checks the rest, and reopens the task. Otherwise it throws. */
export function rejectTask(sandbox: Sandbox, options: Rejecting, asking: Asking): Promise<Rejection> {
  const { name } = sandbox;
  const { why, confirm, dependantsOption } = options;
  const task = options.task.replace(/^#(?=\d+$)/, "");
  return withBranch(sandbox, asking, async ({ ask }) => {
    const also: string[] = [];
    for (;;) {
      const answer = await ask({ do: "reject", id: randomUUID(), task, why, also });
      const { outcome, detail, passed = [], dependants = [], begun = [] } = answer;
      if (outcome === "done") {
        for (const id of begun) {
          sandbox.warn(`${id} rests on ${task} and has begun. Its work is set aside unless ${task} lands again first`);
        }
        const work = (await fetchWork(sandbox, "commits")) ?? null;
        return { name, tasks: [task, ...also], checks: passed, work };
      }
      // During a run, another task that rests on it may land while the question stands.
      const more = dependants.filter((id) => !also.includes(id));
      const failure = `${task} was not rejected: ${answer.why}`;
      if (more.length === 0) throw new (outcome === "refused" ? UsageError : SandboxError)(failure, { detail });
      if (!(await confirm(more))) {
        throw new SandboxError(failure, { detail, remedy: `To take back ${list(more)} too, ${dependantsOption}.` });
      }
      also.push(...more);
    }
  });
}
