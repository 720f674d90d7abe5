import { UsageError } from "../../base/errors.js";
import { findBacklog } from "../backlog-files.js";
import { type Detected, detectProject } from "../detect/index.js";
import type { Tree } from "../paths.js";

export type Survey = Detected & { tasks?: string };

/** What a project's own files say about the sandbox that it needs. */
export async function surveyProject(tree: Tree): Promise<Survey> {
  const backlog = await findBacklog(tree, undefined).catch((error: unknown) => {
    // A project may get its backlog later, and `up` says what is wrong with one.
    if (!(error instanceof UsageError)) throw error;
  });
  return { ...(await detectProject(tree)), tasks: backlog?.at.path };
}
