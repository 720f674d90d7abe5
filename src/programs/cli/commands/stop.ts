import { Command } from "commander";
import { fetchedLines } from "../../../views/fetched.js";
import { line } from "../../../views/line.js";
import { examples, targetOf } from "../command.js";
import { print } from "../terminal.js";

export const stopCommand = new Command("stop")
  .description("End the run after this iteration, and fetch. The sandbox stays up.")
  .argument("[NAME]", "the sandbox (default: the only one, or the branch's)")
  .option("--now", "end the agent at once; what it has done so far is kept")
  .addHelpText("after", examples("sandbox stop billing --now"))
  .action(async (argument: string | undefined, { now = false }: { now?: boolean }, command: Command) => {
    const { stop } = await import("../../../controller/api/sandbox.js");
    const { name, wasActive, work } = await stop(targetOf(command, argument), { now });
    const outcome = wasActive ? `The run in ${name} has stopped.` : `No run is going on in ${name}.`;
    await print([line(outcome), ...fetchedLines(name, work)]);
  });
