import { resolve } from "node:path";
import type { Command } from "commander";
import { examples, nameOf, someText } from "./command.js";

export function addDemo(program: Command): void {
  program
    .command("demo")
    .summary("watch a run on an example app; it needs no account")
    .description(
      "Copy a small PHP app to a new folder and work through its three tasks, with the real image, proxy, Postgres, " +
        "Chromium and Claude Code. The model is scripted, unless you add --live. Ctrl-C stops it and clears up.",
    )
    .argument("[FOLDER]", "a new or empty folder (default: a temporary one)", someText)
    .option("--live", "use the real model, with your credential")
    .addHelpText("after", examples("sandbox demo", "sandbox demo --live ~/shelf"))
    .action(async (folder: string | undefined, { live = false }: { live?: boolean }, command: Command) => {
      const { showDemo } = await import("./demo-view.js");
      process.exitCode = await showDemo({ folder: folder && resolve(folder), name: nameOf(command), live });
    });
}
