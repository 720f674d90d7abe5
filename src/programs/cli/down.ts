import type { Command } from "commander";
import { fetchedLines } from "../../views/fetched.js";
import { line } from "../../views/line.js";
import { chosenSandbox, examples } from "./command.js";
import { print } from "./output.js";

export function addDown(program: Command): void {
  program
    .command("down")
    .description("end the run, fetch, and stop the containers; everything is kept")
    .argument("[NAME]", "the sandbox (default: the only one)")
    .addHelpText("after", examples("sandbox down billing"))
    .action(async (argument: string | undefined, _: unknown, command: Command) => {
      const { down } = await import("../../controller/sandbox/down.js");
      await using sandbox = await chosenSandbox(command, argument);
      const { name } = sandbox.identity;
      const fetched = await down(sandbox);
      await print([...fetchedLines(name, fetched), line(`${name} is stopped. Start it again: sandbox up ${name}`)]);
    });
}
