import { Command } from "commander";
import { SandboxError } from "../../../base/errors.js";
import { count } from "../../../base/format.js";
import { findingLines } from "../../../views/audit.js";
import { BLANK, line } from "../../../views/line.js";
import { examples, someText } from "../command.js";
import { temporaryCall } from "../temporary.js";
import { print, printJson, tell } from "../terminal.js";

type Options = { spec: string; tasks?: string; template?: string; write?: boolean; json?: boolean };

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
  .action(runAudit);

async function runAudit({ spec, tasks, template, write, json }: Options, command: Command): Promise<void> {
  const call = temporaryCall(command, `comparing the backlog with ${spec}`);
  const { audit, writeFindings } = await import("../../../controller/api/project.js");
  const result = await audit({ ...call, flags: { spec, tasks, template } });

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
