import { Command } from "commander";
import { SandboxError, UsageError } from "../../../base/errors.js";
import { count } from "../../../base/format.js";
import type { RunEvent, Target } from "../../../controller/api/results.js";
import { findingLines } from "../../../views/audit.js";
import { eventView } from "../../../views/events.js";
import { BLANK, line } from "../../../views/line.js";
import { approver, examples, INTERRUPTED, someText, targetOf } from "../command.js";
import { print, printJson, showProgress, tell } from "../terminal.js";

type Options = { spec: string; tasks?: string; template?: string; write?: boolean; json?: boolean; trust?: boolean };

export const auditCommand = new Command("audit")
  .summary("Compare the backlog with its specification.")
  .description("Have four reviewers compare the backlog with its specification, in a temporary sandbox.")
  .requiredOption("--spec <file>", "the specification", someText)
  .option("--tasks <source>", "the backlog: a file, a folder, github, gitlab, linear or jira", someText)
  .option("--template <name>", "the image, such as php-8.4 or node-24", someText)
  .option("--write", "add what is missing as tasks, and the other findings as notes")
  .option("--json", "print JSON")
  .option("--trust", "approve what sandbox.yaml lets past the walls")
  .addHelpText("after", examples("sandbox audit --spec doc/spec.md --write"))
  .action(async (options: Options, command: Command) => {
    if (targetOf(command).name) throw new UsageError("audit takes no --name: it makes a sandbox of its own");
    const stop = new AbortController();
    await runAudit(targetOf(command), options, stop).catch((error: unknown) => {
      if (!stop.signal.aborted) throw error;
      process.exitCode = INTERRUPTED;
    });
  });

async function runAudit(
  target: Target,
  { spec, tasks, template, write, json, trust }: Options,
  stop: AbortController,
): Promise<void> {
  const { audit, writeFindings } = await import("../../../controller/api/project.js");
  const view = eventView("the audit");
  const onEvent = (event: RunEvent) => {
    // The words of four agents at once would be a jumble, and a rule cannot be added to a temporary sandbox.
    if (event.type !== "agent.text") tell(view(event.type === "proxy.denied" ? { ...event, rule: undefined } : event));
  };
  const begin = () => {
    showProgress({ type: "info", text: `comparing the backlog with ${spec}, in a temporary sandbox` });
    const onSignal = () => {
      if (stop.signal.aborted) process.exit(INTERRUPTED);
      stop.abort();
    };
    process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
    // A closing terminal may send this twice.
    process.on("SIGHUP", () => stop.abort());
    return stop.signal;
  };
  const flags = { spec, tasks, template };
  const result = await audit({ ...target, flags, approve: approver(trust), onEvent, begin });

  const { findings, ending } = result;
  const complete = ending.stopReason === "done";
  // Shown first, so that findings that have been paid for outlast a failure to write them.
  if (json) await printJson({ complete, findings });
  else if (complete || findings.length > 0) await print([BLANK, ...findingLines(findings)]);
  if (!complete) {
    const remedy = write ? "Nothing was written to the backlog." : undefined;
    throw new SandboxError(ending.why ?? "the audit failed", { detail: ending.detail ?? undefined, remedy });
  }
  if (write) {
    const added = await writeFindings(result, process.env);
    tell([line(`Added ${count(added.tasks, "task")} and ${count(added.notes, "note")} to the backlog.`, "good")]);
  } else if (findings.length > 0) tell([line("With --write, an audit adds its findings to the backlog.")]);
}
