import { Command } from "commander";
import { taskLines } from "../../../views/tasks.js";
import { examples, targetOf } from "../command.js";
import { print, printJson } from "../terminal.js";

export const tasksCommand = new Command("tasks")
  .description("Show the backlog as it is understood. It needs no Docker.")
  .argument("[SOURCE]", "a file, a folder, github, gitlab, linear or jira (default: the one that up would find)")
  .option("--json", "print JSON")
  .addHelpText("after", examples("sandbox tasks", "sandbox tasks doc/tickets --json"))
  .action(async (source: string | undefined, { json }: { json?: boolean }, command: Command) => {
    const { listTasks } = await import("../../../controller/api/project.js");
    const { label, tasks } = await listTasks(targetOf(command), source);
    await (json ? printJson({ source: label, tasks }) : print(taskLines(label, tasks)));
  });
