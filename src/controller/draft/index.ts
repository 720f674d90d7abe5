import { basename, join, resolve } from "node:path";
import { singleFile } from "../../backlog/files/backlog.js";
import { parseBacklog } from "../../backlog/files/index.js";
import type { Task } from "../../backlog/task.js";
import { SandboxError } from "../../base/errors.js";
import { openRepository } from "../../git/repository.js";
import { mergeFindings } from "../../report/findings.js";
import type { EventOf, RunEvent } from "../../run/events.js";
import type { Planning } from "../api/plan-types.js";
import { runInTemporarySandbox, type TemporaryCall } from "../temporary.js";
import { checkOutput, writeOutput } from "./output.js";

export type Drafted = Omit<Planning, "tasks"> & { tasks: Task[] };

/** Has the agent turn the specification into a backlog, which is written at once, and then audited. */
export async function draftBacklog(options: TemporaryCall, output: string | undefined): Promise<Drafted> {
  const { cwd, emit } = options;
  const repository = await openRepository(cwd);
  const wanted = output === undefined ? join(repository.root, "prd.json") : resolve(cwd, output);
  await checkOutput(wanted);

  const file = basename(wanted);
  const reports: EventOf<"audit.finished">[] = [];
  let written: Pick<Drafted, "path" | "diverted" | "tasks" | "problems"> | undefined;
  const save = async ({ text, problems }: EventOf<"draft.finished">) => {
    const { path, obstacle } = await writeOutput(repository, wanted, text);
    const { tasks } = parseBacklog(singleFile(file, Buffer.from(text)));
    if (obstacle) emit({ type: "warning", text: `the backlog is in ${path}, because ${obstacle}` });
    else emit({ type: "info", text: `wrote ${path}` });
    return { path, diverted: obstacle !== undefined, tasks, problems };
  };
  const onEvent = async (event: RunEvent) => {
    if (event.type === "draft.finished") written = await save(event);
    if (event.type === "audit.finished") reports.push(event);
    await options.onEvent(event);
  };
  // The project's own backlog plays no part, so a tracker's token is neither needed nor given to the proxy.
  const flags = { ...options.flags, tasks: "none", output: file };
  const { ending } = await runInTemporarySandbox("draft", { ...options, flags, onEvent });

  const { stopReason, why, detail, cost } = ending;
  if (!written) {
    throw new SandboxError(why ?? "no backlog was made", {
      detail: detail ?? undefined,
      remedy: "Nothing was written.",
    });
  }
  const complete = stopReason === "done";
  if (!complete) emit({ type: "warning", text: [why, detail].filter(Boolean).join("\n") });
  return { ...written, audit: { complete, findings: mergeFindings(reports) }, cost };
}
