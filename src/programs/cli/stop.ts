import type { Command } from "commander";
import { fetchedLines } from "../../views/fetched.js";
import { line } from "../../views/line.js";
import { chosenSandbox, examples } from "./command.js";
import { print } from "./output.js";

export function addStop(program: Command): void {
  program
    .command("stop")
    .description("end the run after this iteration, and fetch; the sandbox stays up")
    .argument("[NAME]", "the sandbox (default: the only one)")
    .option("--now", "end the agent at once; what it has done so far is kept")
    .addHelpText("after", examples("sandbox stop billing --now"))
    .action(async (argument: string | undefined, { now = false }: { now?: boolean }, command: Command) => {
      await using sandbox = await chosenSandbox(command, argument);
      const { name } = sandbox.identity;
      const [{ stopRun }, { fetchWork }] = await Promise.all([
        import("../../controller/sandbox/stop.js"),
        import("../../controller/sandbox/fetch.js"),
      ]);
      const wasActive = await stopRun(sandbox, now);
      await print([line(wasActive ? `The run in ${name} has stopped.` : `No run is going on in ${name}.`)]);
      await print(fetchedLines(name, await fetchWork(sandbox)));
    });
}
