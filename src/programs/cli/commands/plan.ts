import { relative } from "node:path";
import { Command } from "commander";
import { plannedLines } from "../../../views/planned.js";
import { examples, someText } from "../command.js";
import { temporaryCall } from "../temporary.js";
import { print, printJson } from "../terminal.js";

type Options = { output?: string; template?: string; model?: string; withChanges?: boolean; json?: boolean };

export const planCommand = new Command("plan")
  .summary("Turn a specification into a backlog.")
  .description(
    "Have the agent turn a specification into small tasks with dependencies, criteria and Verify commands, in a " +
      "temporary sandbox. The backlog is written to a new file, and then audited.",
  )
  .argument("<FILE>", "the specification", someText)
  .option("-o, --output <file>", "the file to make: .json, .yaml or .md (default: prd.json in the root)", someText)
  .option("--template <name>", "the image, such as php-8.4 or node-24", someText)
  .option("--model <name>", "the agent's model, such as opus", someText)
  .option("--with-changes", "let the agent see your uncommitted changes too")
  .option("--json", "print JSON")
  .option("--trust", "approve what sandbox.yaml lets past the walls")
  .addHelpText("after", examples("sandbox plan SPEC.md", "sandbox plan doc/billing.md --output doc/billing-tasks.md"))
  .action(async (spec: string, { output, template, model, withChanges, json }: Options, command: Command) => {
    const call = temporaryCall(command, `turning ${spec} into a backlog`);
    const { draftBacklog } = await import("../../../controller/api/project.js");
    const planned = await draftBacklog({ ...call, flags: { spec, template, model, withChanges } }, output);
    await (json ? printJson(planned) : print(plannedLines(planned, relative(call.cwd, planned.path), spec)));
    // A script must not go on to run another file, or take a missing verdict for a clean one.
    if (planned.diverted || !planned.audit.complete) process.exitCode = 1;
  });
