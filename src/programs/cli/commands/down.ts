import { Command } from "commander";
import { fetchedLines } from "../../../views/fetched.js";
import { line } from "../../../views/line.js";
import { examples, targetOf } from "../command.js";
import { print } from "../terminal.js";

export const downCommand = new Command("down")
  .description("End the run, fetch, and stop the containers. Everything is kept.")
  .argument("[NAME]", "the sandbox (default: the only one)")
  .addHelpText("after", examples("sandbox down billing"))
  .action(async (argument: string | undefined, _: unknown, command: Command) => {
    const { down } = await import("../../../controller/api/sandbox.js");
    const { name, work } = await down(targetOf(command, argument));
    await print([...fetchedLines(name, work), line(`${name} is stopped. Start it again: sandbox up ${name}`)]);
  });
