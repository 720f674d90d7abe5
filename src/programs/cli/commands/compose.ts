import { Command } from "commander";
import { shellWord } from "../../../base/format.js";
import { line } from "../../../views/line.js";
import { examples, someText } from "../command.js";
import { print } from "../terminal.js";
import { type ProjectOptions, requestOf, withProjectOptions } from "./image.js";

export const composeCommand = withProjectOptions(new Command("compose"))
  .description("Write this project's sandbox out as a Docker Compose project.")
  .argument("<DIR>", "a new or empty folder, or one that this command wrote", someText)
  .addHelpText("after", examples("sandbox compose ../app-sandbox"))
  .action(async (folder: string, options: ProjectOptions, command: Command) => {
    const { writeCompose } = await import("../../../controller/api/project.js");
    await writeCompose(requestOf(command, options), folder);
    await print([
      line(`Wrote ${folder}. To start it:`, "good"),
      line(`  cd ${shellWord(folder)} && cp -n .env.example .env    # and fill it in`),
      line("  docker compose -p NAME up -d --wait"),
      line("  docker compose -p NAME exec control sandbox up"),
    ]);
  });
