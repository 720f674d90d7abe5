import { Command } from "commander";
import { clockTime } from "../../../base/format.js";
import { line, table } from "../../../views/line.js";
import { approver, examples, someText, targetOf } from "../command.js";
import { print, printJson, showProgress } from "../terminal.js";

export type ProjectOptions = { template?: string; trust?: boolean };

export const imageCommand = new Command("image")
  .description("Build, push and list the images.")
  .addHelpText("after", examples("sandbox image build --no-cache", "sandbox image push"));

withProjectOptions(imageCommand.command("build"))
  .description("Build this project's images: the agent's and the proxy's.")
  .option("--no-cache", "build every step anew, with today's packages")
  .addHelpText("after", examples("sandbox image build --template php-8.4"))
  .action(async (options: ProjectOptions & { cache: boolean }) => {
    const { buildImages } = await import("../../../controller/api/project.js");
    await print((await buildImages(requestOf(imageCommand, options), options)).map((name) => line(name)));
  });

withProjectOptions(imageCommand.command("push"))
  .description("Push this project's images to image.repository, building them if need be.")
  .addHelpText("after", examples("docker login registry.example.com && sandbox image push"))
  .action(async (options: ProjectOptions) => {
    const { pushImages } = await import("../../../controller/api/project.js");
    await print((await pushImages(requestOf(imageCommand, options))).map((name) => line(name)));
  });

imageCommand
  .command("ls")
  .description("List the images that sandbox has on this engine.")
  .option("--json", "print JSON")
  .addHelpText("after", examples("sandbox image ls"))
  .action(async ({ json }: { json?: boolean }) => {
    const { findImages } = await import("../../../controller/api/project.js");
    const all = await findImages(targetOf(imageCommand));
    if (json) return printJson(all ?? []);
    if (!all) return;
    if (all.length === 0) return showProgress({ type: "info", text: "There is none yet: sandbox image build" });
    const rows = all.flatMap(({ names, bytes, created }) =>
      names.map((name) => [name, `${(bytes / 1e9).toFixed(2)} GB`, clockTime(created)]),
    );
    await print(table([["IMAGE", "SIZE", "BUILT"], ...rows]).map((row) => line(row)));
  });

export function withProjectOptions(command: Command): Command {
  return command
    .option("--template <name>", "the image, such as php-8.4 or node-24", someText)
    .option("--trust", "approve what sandbox.yaml lets past the walls");
}

export function requestOf(command: Command, { template, trust }: ProjectOptions) {
  return { ...targetOf(command), name: undefined, flags: { template }, approve: approver(trust) };
}
