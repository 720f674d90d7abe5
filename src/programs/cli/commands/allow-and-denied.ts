import { Command } from "commander";
import { line } from "../../../views/line.js";
import { denialLines } from "../../../views/proxy-log.js";
import { examples, targetOf } from "../command.js";
import { print, printJson } from "../terminal.js";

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

export const deniedCommand = new Command("denied")
  .description("List the hosts that the proxy has refused, and the rules that would free them.")
  .argument("[NAME]", "the sandbox (default: the only one)")
  .option("--json", "print JSON")
  .addHelpText("after", examples("sandbox denied billing"))
  .action(async (argument: string | undefined, { json }: { json?: boolean }, command: Command) => {
    const { denied } = await import("../../../controller/api/sandbox.js");
    const { name, denials } = await denied(targetOf(command, argument));
    await (json ? printJson(denials) : print(denialLines(name, denials)));
  });
