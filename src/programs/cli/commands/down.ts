import { Command } from "commander";
import { examples } from "../command.js";
import { onNamed } from "../several.js";

export const downCommand = new Command("down")
  .description("End the run, fetch, and stop the containers. Everything is kept.")
  .argument("[NAME...]", "the sandboxes (default: the only one, or the branch's)")
  .option("--all", "every sandbox of this repository")
  .addHelpText("after", examples("sandbox down billing", "sandbox down --all"))
  .action(async (names: string[], _: unknown, command: Command) => {
    const { down } = await import("../../../controller/api/sandbox.js");
    await onNamed(command, names, {
      act: down,
      done: (name) => `${name} is stopped. Start it again: sandbox up ${name}`,
      failed: "Failed",
    });
  });
