import { createHash } from "node:crypto";
import { posix } from "node:path";
import { expand, type Variables } from "./files.js";

/** A container beside the tests, from a CI file or a Compose file. */
export type Service = { image: string; hosts: string[]; ports: number[]; env: Variables; command: string };

/** `folder` is relative to the repository's root. */
export type JobStep = { script: string; folder: string; env: Variables };

/** A job of any CI system, reduced to what detection reads. */
export type Job = { file: string; env: Variables; services: Service[]; steps: JobStep[]; actions: string[] };

/** The names of jobs and workflows that do not decide whether a change is good. */
export function isOtherWork(name: string): boolean {
  const other = /deploy|publish|release|\b(pages|docs?|website|preview|nightly|bench\w*|codeql|autofix|fuzz\w*)\b/i;
  return other.test(name.replaceAll("_", " ")) && !/(^|[^a-z])(tests?|ci|lint)([^a-z]|$)/i.test(name);
}

/** The port on the host in `5433:5432` or `127.0.0.1:5433:5432/tcp`. A lone port is published at random. */
export function publishedPorts(mappings: (string | undefined)[]): number[] {
  return mappings.flatMap((mapping) => {
    const port = /(?:^|:)(\d+):\d+(?:\/tcp)?$/.exec(mapping ?? "")?.[1];
    return port ? Number(port) : [];
  });
}

const SERVER = "postgres|postgis|mysql|mariadb|redis|valkey|mongo";

/** A server of which only the kind is known. The MySQL on GitHub's Ubuntu machines has the root password "root". */
export function plainService(kind: string): Service {
  return { image: kind, hosts: [], ports: [], env: { MYSQL_ROOT_PASSWORD: "root" }, command: "" };
}

/** The servers that a command installs, or starts as a system service or with `docker run`. */
export function servicesOfCommand(command: string, known: Variables): Service[] {
  const values = (option: RegExp) => [...command.matchAll(option)].map(([, value = ""]) => value.replace(/["']/g, ""));
  if (command.includes("docker run")) {
    const image = values(
      new RegExp(String.raw`(?<!--name| -v|--network) ["']?((?:[\w.]+/)*(?:${SERVER}))(?=[:"' ]|$)`, "g"),
    ).at(0);
    const pairs = values(/ (?:-e|--env)[ =](\S+=\S*)/g).map((pair) => [
      pair.replace(/=.*/, ""),
      expand(pair.replace(/.*?=/, ""), known),
    ]);
    const ports = publishedPorts(values(/ (?:-p|--publish)[ =](\S+)/g));
    return image ? [{ image, hosts: [], ports, env: Object.fromEntries(pairs), command }] : [];
  }
  if (!/\b(apt(-get)? .*install|systemctl start|service \S+ start|init\.d\/)/.test(command)) return [];
  const started = /\binstall\b/.test(command)
    ? values(/ (postgresql(?=(?:-\d+)?(?: |$))|(?:mysql|mariadb|redis)(?=-server| |$))/g)
    : values(/[ /](postgresql|mysql|mariadb|redis)\b/g);
  return started.map(plainService);
}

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
