import type { Command } from "commander";
import { createProgram } from "../../src/programs/cli/program.js";
import { sentence, table } from "./markdown.js";

const INTRODUCTION = `# Commands

<!-- \`npm run docs\` writes this page from the definitions in src/programs/cli/. Do not edit it. -->

Run these anywhere in a git repository. [The command line](cli.md) covers names, exit statuses and JSON, and
[Sandboxes](sandboxes.md) covers what \`up\`, \`fetch\`, \`stop\`, \`down\` and \`rm\` do in each state.`;

/** The whole of docs/reference/commands.md. */
export function commandsPage(): string {
  const program = createProgram();
  const commands = descendantsOf(program);
  const overview = commands.map((command) => [
    `[\`${titleOf(command)}\`](#${titleOf(command).replaceAll(" ", "-")})`,
    sentence(command.summary() || command.description()),
  ]);
  const parts = [
    INTRODUCTION,
    table(["Command", "Purpose"], overview),
    "Every command takes `--help` and these options:",
    parametersOf(program),
    ...commands.flatMap(sectionOf),
  ];
  return `${parts.filter((part) => part !== "").join("\n\n")}\n`;
}

function descendantsOf(parent: Command): Command[] {
  const visible = parent.createHelp().visibleCommands(parent);
  return parent.commands
    .filter((child) => visible.includes(child))
    .flatMap((child) => [child, ...descendantsOf(child)]);
}

function titleOf(command: Command): string {
  return command.parent?.parent ? `${titleOf(command.parent)} ${command.name()}` : command.name();
}

function sectionOf(command: Command): string[] {
  const examples = textAfterHelp(command);
  return [
    `## ${titleOf(command)}`,
    `\`${command.createHelp().commandUsage(command)}\``,
    sentence(command.description()),
    parametersOf(command),
    examples && `\`\`\`\n${examples}\n\`\`\``,
  ];
}

function parametersOf(command: Command): string {
  const help = command.createHelp();
  const rows = [
    ...help.visibleArguments(command).map((one) => [`\`${one.name()}\``, sentence(help.argumentDescription(one))]),
    ...command.options
      .filter((option) => !option.hidden)
      .map((option) => [`\`${option.flags}\``, sentence(help.optionDescription(option))]),
  ];
  return rows.length > 0 ? table(["Argument or option", "Meaning"], rows) : "";
}

/** Commander gives out the text of `addHelpText` only by printing it. */
function textAfterHelp(command: Command): string {
  let printed = "";
  command.configureOutput({
    writeOut(text) {
      printed += text;
    },
  });
  command.outputHelp();
  return printed.slice(command.helpInformation().length).trim();
}
