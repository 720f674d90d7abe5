import type { Command, Option } from "commander";
import { UsageError } from "../../base/errors.js";

/** This line tells the shell to complete a path itself. */
const FILES = ":files";
const PATH_PLACEHOLDER = /^(file|source|dir|folder)$/i;

/** Lists what the last word could be. A line is a candidate, and may go on with a tab and its description. */
export async function complete(program: Command, words: string[]): Promise<string[]> {
  // Bash splits --flag=value into three words, and zsh and fish leave it as one.
  const [, flag, current = ""] = /^(?:(--[\w-]+)?=)?(.*)$/s.exec(words.at(-1) ?? "") ?? [];
  const earlier = [...words.slice(0, -1).filter((word) => word !== "="), ...(flag ? [flag] : [])];
  const lines = await candidates(program, earlier, current);
  if (lines.includes(FILES)) return lines;
  return lines.filter((line) => line.startsWith(current)).map((line) => (flag ? `${flag}=${line}` : line));
}

async function candidates(program: Command, earlier: string[], current: string): Promise<string[]> {
  const help = program.createHelp();
  let command = program;
  let awaitingValue: Option | undefined;
  let position = 0;
  const options = () => [...new Set([...help.visibleOptions(command), ...program.options])];
  for (const word of earlier) {
    const subcommand = command.commands.find((other) => other.name() === word);
    if (word === "--") return [];
    if (awaitingValue) awaitingValue = undefined;
    else if (subcommand) command = subcommand;
    else if (word.startsWith("-")) awaitingValue = options().find(({ long, required }) => required && long === word);
    else position += 1;
  }

  if (awaitingValue) {
    const placeholder = /<(\w+)>/.exec(awaitingValue.flags)?.[1] ?? "";
    return awaitingValue.argChoices ?? valuesFor(awaitingValue.long === "--name" ? "NAME" : placeholder);
  }
  if (current.startsWith("-")) return options().map(({ long, description }) => `${long}\t${description}`);
  const argument = command.registeredArguments[position] ?? command.registeredArguments.find((one) => one.variadic);
  if (argument) return argument.argChoices ?? valuesFor(argument.name());
  return help.visibleCommands(command).map((other) => `${other.name()}\t${help.subcommandDescription(other)}`);
}

async function valuesFor(placeholder: string): Promise<string[]> {
  if (placeholder !== "NAME") return PATH_PLACEHOLDER.test(placeholder) ? [FILES] : [];
  const { knownNames } = await import("../../controller/api/names.js");
  return knownNames(process.cwd()).catch((error: unknown) => {
    // Outside a repository there are no names to offer.
    if (error instanceof UsageError) return [];
    throw error;
  });
}
