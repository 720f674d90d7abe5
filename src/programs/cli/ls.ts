import type { Command } from "commander";
import { listLines } from "../../views/status.js";
import { examples, here, nameOf } from "./command.js";
import { print, printJson } from "./output.js";
import { showProgress } from "./progress.js";

export function addLs(program: Command): void {
  program
    .command("ls")
    .description("list this repository's sandboxes")
    .option("-a, --all", "those of every repository on this engine; works outside a repository too")
    .option("--json", "print JSON")
    .addHelpText("after", examples("sandbox ls", "sandbox ls --all"))
    .action(async ({ all, json }: { all?: boolean; json?: boolean }, command: Command) => {
      const { readAllStatuses, readStatuses } = await import("../../controller/sandbox/status.js");
      const wanted = nameOf(command);
      const read = all ? readAllStatuses : readStatuses;
      const found = (await read(here())).filter(({ name }) => name === (wanted ?? name));
      if (json) await printJson(found);
      else if (found.length > 0) await print(listLines(found, Date.now(), all));
      else showProgress({ type: "info", text: "There is no sandbox here yet. Make one with: sandbox up" });
    });
}
