import type { Command } from "commander";
import { shellWord } from "../../../base/format.js";
import { line } from "../../../views/line.js";
import { examples, someText } from "../command.js";
import { print } from "../output.js";
import { type ProjectOptions, requestOf, withProjectOptions } from "./image.js";

export function addCompose(program: Command): void {
  withProjectOptions(program.command("compose"))
    .description("Write this project's sandbox out as a Docker Compose project.")
    .argument("<DIR>", "a new or empty folder, or one that this command wrote", someText)
    .addHelpText("after", examples("sandbox compose ../app-sandbox"))
    .action(async (folder: string, options: ProjectOptions) => {
      const { writeCompose } = await import("../../../controller/api/project.js");
      await writeCompose(requestOf(program, options), folder);
      await print([
        line(`Wrote ${folder}. To start it:`, "good"),
        line(`  cd ${shellWord(folder)} && cp -n .env.example .env    # and fill it in`),
        line("  docker compose -p NAME up -d --wait"),
        line("  docker compose -p NAME exec control sandbox up"),
      ]);
    });
}
