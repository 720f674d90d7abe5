import type { Task } from "../backlog/task.js";
import { UsageError } from "../base/errors.js";
import { openRepository } from "../git/repository.js";
import { readTasks } from "./backlog.js";
import type { Context } from "./sandbox/sandbox.js";

/** The backlog on the host. A named file needs no repository. */
export async function listTasks(
  { cwd, env }: Context,
  source: string | undefined,
): Promise<{ label: string; tasks: Task[] }> {
  const repository = await openRepository(cwd).catch((error: unknown) => {
    if (source === undefined || !(error instanceof UsageError)) throw error;
    return undefined;
  });
  return readTasks(repository, cwd, source, env);
}
