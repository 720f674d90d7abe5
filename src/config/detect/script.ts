import { createHash } from "node:crypto";
import { posix } from "node:path";
import { expand, type Variables } from "./files.js";
import type { Job } from "./job.js";

/** One simple command of a CI job, with the variables that it gets. */
export type Command = { text: string; folder: string; env: Variables };

const QUOTED = `"[^"]*"|'[^']*'`;
const COMMAND = new RegExp(String.raw`(?:${QUOTED}|\$\([^()]*\)|\$\{\{[^{}]*\}\}|[^;&\n]|(?<!&)&(?!&))+`, "g");
const WORD = new RegExp(String.raw`(?:${QUOTED}|\$\([^()]*\)|\S)+`, "g");
const ASSIGNMENT = /^([A-Za-z_]\w*)=(.*)$/s;

/** The commands of a shell script that always run: those in a condition, a loop or a here-document are left out. */
export function splitCommands(script: string, { all = false } = {}): string[] {
  const text = script
    .replace(/\\\n\s*/g, " ")
    .replace(/^[ \t]*#.*|[ \t]#[^"'\n]*$/gm, "")
    .replace(/<<-? *["']?(\w+)[\s\S]*?(\n[ \t]*\1\b|$)/g, "<<");
  let depth = 0;
  return (text.match(COMMAND) ?? []).flatMap((part) => {
    const command = part.trim();
    if (/^((then|do|else) +)?(if|for|while|until|case) |\{$/.test(command)) depth++;
    const isInside = depth > 0;
    if (/^(fi|done|esac|\})(\s|$)/.test(command)) depth = Math.max(0, depth - 1);
    return command && (all || !isInside) ? command : [];
  });
}

export function wordsOf(command: string): string[] {
  return command.match(WORD) ?? [];
}

export function unquote(word: string): string {
  return word.replace(new RegExp(QUOTED, "g"), (part) => part.slice(1, -1));
}

export function shellQuote(word: string): string {
  return /^[\w./@:=+-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

/** Follows a job's steps as the shell would, as far as `cd` and variables go. Nothing is run. */
export function commandsOf(job: Job): Command[] {
  const commands: Command[] = [];
  const jobEnv = { ...job.env };
  for (const step of job.steps) {
    let folder = posix.join(step.folder.replace(/^\/workspace\b/, "."), ".");
    const env = { ...jobEnv, ...step.env };
    for (const line of splitCommands(step.script)) {
      const words = wordsOf(line.replace(/^(export|env|time) +/, ""));
      const start = words.findIndex((word) => !ASSIGNMENT.test(word));
      const assigned = assignments(start < 0 ? words : words.slice(0, start), env);
      const text = start < 0 ? "" : words.slice(start).join(" ");
      if (!text) Object.assign(env, assigned);
      else if (words[start] === "cd") folder = posix.join(folder, unquote(words[start + 1] ?? "$HOME"), ".");
      else if (/^echo .*>> *"?\$\{?GITHUB_ENV/.test(text))
        Object.assign(jobEnv, assignments([unquote(words[start + 1] ?? "")], env));
      else commands.push({ text, folder: folder.replace(/\/$/, ""), env: { ...env, ...assigned } });
    }
  }
  return commands;
}

function assignments(words: string[], env: Variables): Variables {
  const entries = words.flatMap((word) => {
    const [, name, value = ""] = ASSIGNMENT.exec(word) ?? [];
    return name
      ? [[name, value.includes("${{") ? undefined : (madeUpKey(name, value) ?? expand(unquote(value), env))]]
      : [];
  });
  return Object.fromEntries(entries);
}

/** Where CI makes a random key for its tests, any key of that form will do. A fixed one keeps the plan the same. */
function madeUpKey(name: string, value: string): string | undefined {
  const [, encoding, bytes] = /^"?\$\(openssl rand -(hex|base64) (\d{1,3})\)"?$/.exec(value) ?? [];
  if (!bytes) return undefined;
  const hash = createHash("shake256", { outputLength: Number(bytes) }).update(name);
  return hash.digest(encoding === "hex" ? "hex" : "base64");
}
