import type { Command } from "commander";
import type { Denial } from "../../egress/denials.js";
import { allowCommand, BLANK, clockTime, type Line, line, table } from "../../views/line.js";
import { chosenSandbox, examples } from "./command.js";
import { print, printJson } from "./output.js";

export function addDenied(program: Command): void {
  program
    .command("denied")
    .description("list the hosts that the proxy has refused, and the rules that would free them")
    .argument("[NAME]", "the sandbox (default: the only one)")
    .option("--json", "print JSON")
    .addHelpText("after", examples("sandbox denied billing"))
    .action(async (argument: string | undefined, { json }: { json?: boolean }, command: Command) => {
      await using sandbox = await chosenSandbox(command, argument);
      const { readDenials } = await import("../../controller/sandbox/proxy.js");
      const denials = await readDenials(sandbox);
      await (json ? printJson(denials) : print(denialLines(sandbox.identity.name, denials)));
    });
}

function denialLines(name: string, denials: Denial[]): Line[] {
  if (denials.length === 0) return [line(`The proxy of ${name} has refused nothing.`)];
  const rows = denials.flatMap(({ host, count, last, reasons, rules: [first = "-", ...more] }) => [
    [host, `${count}`, clockTime(last), reasons.join(", "), first],
    ...more.map((rule) => ["", "", "", "", rule]),
  ]);
  const lines = table([["HOST", "COUNT", "LAST", "REFUSED FOR", "RULE"], ...rows]);
  const example = denials.flatMap(({ rules }) => rules).slice(0, 1);
  return [
    ...lines.map((text, index) => line(text, index === 0 ? "heading" : undefined)),
    ...(example.length > 0 ? [BLANK, line(`To allow one that you trust: ${allowCommand(name, example)}`)] : []),
  ];
}
