import type { Command } from "commander";
import { line } from "../../views/line.js";
import { chosenSandbox, examples } from "./command.js";
import { print } from "./output.js";

export function addAllow(program: Command): void {
  program
    .command("allow")
    .description("widen the allowlist of a running sandbox, until it is removed")
    .argument("<RULE...>", "[GET,POST] [http://]host[:port][/path/*] [private] [inspect]")
    .addHelpText(
      "after",
      examples("sandbox allow laravel.com '*.acme.example'", "sandbox allow 'GET github.com/acme/*' --name billing"),
    )
    .action(async (typed: string[], _options: unknown, command: Command) => {
      const { formatRule, parseRule } = await import("../../egress/rule.js");
      const rules = typed.map(parseRule);
      const sandbox = await chosenSandbox(command);
      const { allowRules } = await import("../../controller/sandbox/proxy.js");
      await allowRules(sandbox, rules);

      const written = [...new Set(rules.map(formatRule))];
      await print([
        line(`Allowed in ${sandbox.name}: ${written.join("; ")}`, "good"),
        line("For every sandbox of this project, add to sandbox.yaml:"),
        line("  network:"),
        line("    allow:"),
        ...written.map((rule) => line(`      - ${JSON.stringify(rule)}`)),
      ]);
    });
}
