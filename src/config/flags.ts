import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import type * as z from "zod";
import { UsageError } from "../base/errors.js";
import type { Repository } from "../git/repository.js";
import { parseTasks } from "./backlog-tracker.js";
import { asPathIfMeant, type Config } from "./load.js";
import { relativeTo } from "./paths.js";
import { intervalSchema, iterationsSchema, parallelSchema, turnsSchema } from "./schema.js";
import type { UpFlags } from "./up-flags.js";
import { word } from "./values.js";

/** Paths are relative to the repository. */
export type Flags = Omit<UpFlags, "loop"> & {
  /** The specification that an audit compares the backlog with, or that `plan` turns into one. */
  spec?: string;
  /** The name of the file that `plan` makes, which decides its format. */
  output?: string;
  pushImage?: boolean;
  /** Lets a dry run, which asks nothing and keeps nothing, plan as if the project's file were approved. */
  trust?: boolean;
};

/** Turns paths as they were typed in `cwd` into paths from the repository's root. */
export function resolveFlagPaths(repository: Repository, cwd: string, flags: Flags): Flags {
  const resolved = { ...flags };
  for (const key of ["tasks", "prompt", "spec"] as const) {
    const given = flags[key];
    if (given === undefined || (key === "tasks" && parseTasks(given).from !== "files")) continue;
    if (!given.trim()) throw new UsageError(`--${key} needs a path`);
    const absolute = resolve(realpathSync(cwd), given);
    const asTyped = relativeTo(repository.root, absolute);
    // An absolute path may reach the repository through a link, as /tmp does on macOS.
    const isIndirect = asTyped.startsWith("../") && existsSync(absolute);
    const path = isIndirect ? relativeTo(repository.root, realpathSync(absolute)) : asTyped;
    resolved[key] = parseTasks(path).from === "files" ? path : `./${path}`;
  }
  return resolved;
}

export function asksToWatch({ watch, watchInterval }: Flags): boolean {
  return watch ?? watchInterval !== undefined;
}

export function checkWatchable(isOpenEnded: boolean): void {
  if (isOpenEnded)
    throw new UsageError("--watch needs a backlog that can get new tasks, and a goal or a prompt cannot");
}

/** The flags over both files. */
export function withFlags(config: Config, flags: Flags, interactive = false): Config {
  const iterations = limit("--max-iterations", iterationsSchema, flags.maxIterations) ?? config.limits?.iterations;
  const maxTurns = limit("--max-turns", turnsSchema, flags.maxTurns) ?? config.agent?.maxTurns;
  const model = limit("--model", word, flags.model) ?? config.agent?.model;
  const interval = limit("--watch-interval", intervalSchema, flags.watchInterval) ?? config.watch?.interval;
  const { template = config.template, prompt = config.prompt, spec = config.spec } = flags;
  const tasks = flags.tasks === undefined ? config.tasks : asPathIfMeant(flags.tasks, config);
  return {
    ...config,
    ...{ template, tasks, prompt, spec },
    parallel: limit("--parallel", parallelSchema, flags.parallel) ?? config.parallel,
    onRed: flags.onRed ?? config.onRed ?? (interactive ? "stop" : undefined),
    limits: { ...config.limits, iterations },
    agent: { ...config.agent, maxTurns, model },
    watch: { interval },
    // What a flag replaces is no longer the project's to answer for.
    project: {
      ...config.project,
      ...(flags.tasks && { tasks: undefined }),
      ...(flags.prompt && { prompt: undefined }),
      ...(flags.spec && { spec: undefined }),
    },
  };
}

function limit<T>(flag: string, schema: z.ZodType<T>, value: number | string | undefined): T | undefined {
  if (value === undefined) return undefined;
  const { data, error } = schema.safeParse(value);
  if (error) throw new UsageError(`${flag}: ${error.issues[0]?.message}`);
  return data;
}
