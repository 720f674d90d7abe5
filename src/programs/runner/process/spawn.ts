import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { AGENT_HOME, ENTER, WORKSPACE } from "../../../wire/paths.js";
import { freeGroups } from "./groups.js";
import { openInput, openPipe, openStreamedInput, type Pipe } from "./pipes.js";
import { killGroup, processesInGroup } from "./sweep.js";

let ownScore: number | undefined;

/** A pod starts with a score of up to 1000, the highest, and its processes may not lower it. */
function oomScore(): number {
  ownScore ??= Number(readFileSync("/proc/self/oom_score_adj", "utf8"));
  return Math.min(Math.max(ownScore, 0) + 500, 1000);
}

/** The kernel is to pick this command, not the runner, when memory runs out. */
export function withHighOomScore(argv: string[]): [string, string[]] {
  return ["/usr/bin/choom", ["-n", `${oomScore()}`, "--", ...argv]];
}

/** Runs a command as `agent`, with no capability. */
function asAgent(argv: string[], group: number): [string, string[]] {
  return withHighOomScore(["/usr/bin/setpriv", "--reuid=agent", "--regid=agent", `--groups=${group}`, "--", ...argv]);
}

/** What those two programs start with. They are still root, so nothing of the user's or the agent's is in it. */
export const BASE_ENV = { PATH: process.env.PATH, LANG: "C.UTF-8", HOME: AGENT_HOME };

export type Exit = { code: number | null; signal: string | null };

export type Child = {
  exited: Promise<Exit>;
  signal(name: NodeJS.Signals): void;
  /** Ends the process and all that it started, however they detached themselves. */
  sweep(): Promise<void>;
  /** Resolves once the output has been passed on, or soon where a process that was left running holds it open. */
  drain(): Promise<void>;
};

type Launch = {
  argv: string[];
  env?: Record<string, string>;
  input?: string | AsyncIterable<string>;
  /** The chunk is lent: the next one overwrites it. */
  stdout(chunk: Buffer): void;
  /** Without this, stderr goes with stdout. */
  stderr?(chunk: Buffer): void;
};

const DRAIN_MS = 300;
const groups = freeGroups((group) => processesInGroup(group).length > 0);

/** Starts a command in the workspace, in the agent's environment, marked with a group that it cannot drop. */
export async function launch({ argv, env = {}, input = "", stdout, stderr }: Launch): Promise<Child> {
  const group = groups.next().value;
  const pipes: Pipe[] = [];
  for (const reader of stderr ? [stdout, stderr] : [stdout]) pipes.push(await openPipe(reader));
  const stdin = typeof input === "string" ? openInput(input) : await openStreamedInput(input);
  const ends = pipes.map(({ end }) => end);

  const settings = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const child = spawn(...asAgent(["/usr/bin/env", "-C", WORKSPACE, ...settings, ENTER, ...argv], group), {
    env: BASE_ENV,
    stdio: [stdin, ends[0], ends.at(-1)],
    detached: true,
  });
  const exited = new Promise<Exit>((resolve) => child.once("exit", (code, signal) => resolve({ code, signal })));
  for (const fd of [stdin, ...ends]) closeSync(fd);
  await once(child, "spawn");

  return {
    exited,
    signal: (name) => void child.kill(name),
    sweep: () => killGroup(group),
    async drain() {
      await Promise.race([Promise.all(pipes.map(({ closed }) => closed)), sleep(DRAIN_MS).then(() => sleep(0))]);
      // A server that setup started may write on. The pipe keeps flowing, so that it never blocks.
      for (const pipe of pipes) pipe.discard();
    },
  };
}

export function describeExit({ code, signal }: Exit): string {
  return signal ? `killed by ${signal}` : `exit status ${code}`;
}
