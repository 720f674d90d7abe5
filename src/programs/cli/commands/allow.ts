import { Command } from "commander";
import { line } from "../../../views/line.js";
import { examples, targetOf } from "../command.js";
import { print } from "../terminal.js";

export const allowCommand = new Command("allow")
  .description("Widen the allowlist of a running sandbox, until it is removed.")
  .argument("<RULE...>", "[GET,POST] [http://]host[:port][/path/*] [private] [inspect]")
  .addHelpText(
    "after",
    examples("sandbox allow laravel.com '*.acme.example'", "sandbox allow 'GET github.com/acme/*' --name billing"),
  )
  .action(async (typed: string[], _options: unknown, command: Command) => {
    const { allow } = await import("../../../controller/api/sandbox.js");
    const { name, rules } = await allow(targetOf(command), typed);
    await print([
      line(`Allowed in ${name}: ${rules.join("; ")}`, "good"),
      line("For every sandbox of this project, add to sandbox.yaml:"),
      line("  network:"),
      line("    allow:"),
      ...rules.map((rule) => line(`      - ${JSON.stringify(rule)}`)),
    ]);
  });
