import type { Command } from "commander";
import { taskLines } from "../../views/tasks.js";
import { examples, here } from "./command.js";
import { print, printJson } from "./output.js";

export function addTasks(program: Command): void {
  program
    .command("tasks")
    .description("show the backlog as it is understood; needs no Docker")
    .argument("[SOURCE]", "a file, a folder or github (default: the one that up would find)")
    .option("--json", "print JSON")
    .addHelpText("after", examples("sandbox tasks", "sandbox tasks doc/tickets --json"))
    .action(async (source: string | undefined, { json }: { json?: boolean }) => {
      const { listTasks } = await import("../../controller/tasks.js");
      const { label, tasks } = await listTasks(here(), source);
      await (json ? printJson({ source: label, tasks }) : print(taskLines(label, tasks)));
    });
}
