import { Command } from "commander";
import { fetchedLines } from "../../../views/fetched.js";
import { line } from "../../../views/line.js";
import { examples, targetOf } from "../command.js";
import { canAsk, print } from "../terminal.js";

export const stopCommand = new Command("stop")
  .description("End the run after this iteration, and fetch. The sandbox stays up.")
  .argument("[NAME]", "the sandbox (default: the only one)")
  .option("--now", "end the agent at once; what it has done so far is kept")
  .addHelpText("after", examples("sandbox stop billing --now"))
  .action(async (argument: string | undefined, { now = false }: { now?: boolean }, command: Command) => {
    const { stop } = await import("../../../controller/api/sandbox.js");
    const { name, wasActive, work } = await stop(targetOf(command, argument), { now });
    const outcome = wasActive ? `The run in ${name} has stopped.` : `No run is going on in ${name}.`;
    await print([line(outcome), ...fetchedLines(name, work)]);
  });

export const downCommand = new Command("down")
  .description("End the run, fetch, and stop the containers. Everything is kept.")
  .argument("[NAME]", "the sandbox (default: the only one)")
  .addHelpText("after", examples("sandbox down billing"))
  .action(async (argument: string | undefined, _: unknown, command: Command) => {
    const { down } = await import("../../../controller/api/sandbox.js");
    const { name, work } = await down(targetOf(command, argument));
    await print([...fetchedLines(name, work), line(`${name} is stopped. Start it again: sandbox up ${name}`)]);
  });

export const rmCommand = new Command("rm")
  .description("End the run, fetch, and delete the sandbox. Its branch and refs stay.")
  .argument("[NAME]", "the sandbox (default: the only one)")
  .option("-f, --force", "delete it even if its work cannot be fetched")
  .option("--only-own", "refuse if it was made in another copy of this folder (default on a terminal, without --force)")
  .addHelpText("after", examples("sandbox rm billing"))
  .action(async (argument: string | undefined, options: { force?: boolean; onlyOwn?: boolean }, command: Command) => {
    const { force = false, onlyOwn = canAsk() && !force } = options;
    const { remove } = await import("../../../controller/api/sandbox.js");
    const { name, work } = await remove(targetOf(command, argument), { force, onlyOwn });
    await print([...fetchedLines(name, work), line(`Removed ${name}.`)]);
  });
