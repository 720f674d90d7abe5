import { posix } from "node:path";
import {
  type Backlog,
  isBeadsFile,
  isTicketFile,
  MAX_BACKLOG_BYTES,
  NoTask,
  type ParsedBacklog,
  parseBacklog,
  parseBacklogOrEmpty,
  USUAL_PATHS,
} from "../backlog/files/index.js";
import { sum } from "../base/collections.js";
import { UsageError } from "../base/errors.js";
import { size } from "../base/format.js";
import { type Located, locate, readLocated, type Tree } from "./paths.js";
import { inAnyCase, pathsBelow } from "./walk.js";

export type FileBacklog = {
  at: Located;
  files: Located[];
  backlog: Backlog;
  parsed: ParsedBacklog;
  /** The other usual places that exist, where this one was detected. */
  others: string[];
};

/** The backlog at a path, or else the first in the usual places. One that is watched `mayBeEmpty`. */
export async function findBacklog(tree: Tree, path: string | undefined, mayBeEmpty = false): Promise<FileBacklog> {
  if (path === undefined) return detectBacklog(tree, mayBeEmpty);
  const at = await locate(tree, path, "tasks");
  if (at) return readBacklog(tree, at, mayBeEmpty);
  throw new UsageError(`there is no backlog at ${JSON.stringify(path)} in ${tree.root}`, {
    remedy: "Give a file, a folder of tickets, a tracker such as `github`, or `none`.",
  });
}

async function detectBacklog(tree: Tree, mayBeEmpty: boolean): Promise<FileBacklog> {
  const passedOver = new Map<string, { at: Located; why: string }>();
  const plans: FileBacklog[] = [];
  const candidates = await inAnyCase(tree.root, USUAL_PATHS);
  for (const [index, path] of candidates.entries()) {
    const at = await locate(tree, path, "tasks");
    if (!at) continue;
    const isMeant = /\.json$/i.test(path) || (!at.isFolder && at.size === 0);
    try {
      const found = await readBacklog(tree, at, mayBeEmpty && isMeant);
      // Notes and specifications have statuses too, so Markdown without boxes is used only if there is nothing else.
      if (found.parsed.kind === "plan") plans.push(found);
      else
        return {
          ...found,
          others: await othersThan(tree, at, [...plans.map(({ at }) => at.real), ...candidates.slice(index + 1)]),
        };
    } catch (error) {
      // A PRD.md of prose, or a folder that happens to be called issues, is no backlog. A broken one is an error.
      if (!(error instanceof NoTask) || isMeant) throw error;
      passedOver.set(at.real, { at, why: error.message });
    }
  }
  const plan = plans.find(({ parsed }) => parsed.tasks.some(({ status }) => status === "open")) ?? plans[0];
  if (plan)
    return {
      ...plan,
      others: await othersThan(
        tree,
        plan.at,
        plans.map(({ at }) => at.real),
      ),
    };
  const [only, ...more] = passedOver.values();
  if (mayBeEmpty && only && more.length === 0) return readBacklog(tree, only.at, true);
  throw new UsageError(`no backlog was found in ${tree.root}`, {
    detail: [...[...passedOver.values()].map(({ why }) => why), `Looked for: ${USUAL_PATHS.join(", ")}`].join("\n"),
    remedy:
      "Write one, or name it with --tasks: a path, `github`, or `none` with --prompt. `sandbox up --no-loop` needs none.",
  });
}

async function othersThan(tree: Tree, chosen: Located, paths: string[]): Promise<string[]> {
  const results = await Promise.allSettled(paths.map((path) => locate(tree, path, "tasks")));
  const found = results.flatMap((result) => (result.status === "fulfilled" && result.value?.real) || []);
  return [...new Set(found)].filter((path) => path !== chosen.real);
}

async function readBacklog(tree: Tree, at: Located, mayBeEmpty: boolean): Promise<FileBacklog> {
  const files = at.isFolder ? await ticketsIn(tree, at) : [{ ...at, path: at.real }];
  if (sum(files.map((file) => file.size)) > MAX_BACKLOG_BYTES) {
    throw new UsageError(`${at.path}: the backlog is larger than ${size(MAX_BACKLOG_BYTES)}`, {
      remedy: "Move finished tasks out of it.",
    });
  }
  const backlog: Backlog = { path: at.real, files: new Map() };
  for (const file of files) backlog.files.set(file.path, await readLocated(tree, file, MAX_BACKLOG_BYTES));
  const parsed = (mayBeEmpty ? parseBacklogOrEmpty : parseBacklog)(backlog);
  const warnings = [...parsed.warnings, ...(await beadsWarning(tree, at.real))];
  return { at, files, backlog, parsed: { ...parsed, warnings }, others: [] };
}

/** Beads keeps its issues in a database, unless it is set to work from the file alone. */
async function beadsWarning(tree: Tree, path: string): Promise<string[]> {
  if (!isBeadsFile(path)) return [];
  const config = await locate(tree, posix.join(posix.dirname(path), "config.yaml"), "tasks");
  const settings = config && !config.isFolder ? await readLocated(tree, config, MAX_BACKLOG_BYTES) : "";
  if (/^no-db:\s*true\b/m.test(String(settings))) return [];
  return [
    `${path} is only an export of Beads' database. Refresh it before a run with \`bd export -o ${path}\`. After a merge, run \`bd import -i ${path}\`, or the next export undoes the new statuses.`,
  ];
}

async function ticketsIn(tree: Tree, folder: Located): Promise<Located[]> {
  if (folder.real === ".") {
    throw new UsageError("the whole repository cannot be a folder of tickets", {
      remedy: "Name a file or a subfolder.",
    });
  }
  const paths = (await pathsBelow(tree.root, folder.real)).filter(isTicketFile);
  const found = await Promise.all(paths.map((path) => locate(tree, path, "tasks")));
  return found.flatMap((file) => (file && !file.isFolder ? file : []));
}
