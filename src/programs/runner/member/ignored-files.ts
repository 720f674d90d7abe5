import type { Output } from "../operations.js";
import { runTool } from "../process/tool.js";
import { gitList } from "../workspace/git.js";
import { readRecord, withoutBacklog } from "../workspace/record.js";
import { FEEDBACK } from "../workspace/snapshot.js";

const MOST_NAMED = 30;
const CACHE = /\/(node_modules\/\.|__pycache__\/)/;
const PACKAGE = /^.*?\/(node_modules\/(@[^/]+\/)?|vendor\/[^/]+\/|site-packages\/)[^/]+\//;

/** In a worker, the ignored files that something other than setup has changed, latest first. A package's count as one. */
export async function ignoredFiles(): Promise<Output<"ignoredFiles">> {
  const { setups = [] } = readRecord();
  const ignored = await gitList(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);
  const roots = withoutBacklog(ignored).filter((path) => path !== FEEDBACK);
  if (roots.length === 0) return { files: [] };

  const after = (ms: number) => ["-newerct", `@${ms / 1000}`];
  const betweenSetups = setups.flatMap(({ from, to }, index) =>
    index === 0 ? after(to) : ["(", "!", ...after(from), "-o", ...after(to), ")"],
  );
  const find = ["find", "-files0-from", "-", "!", "-type", "d", ...betweenSetups, "-printf", "%C@ %p\\0"];
  const { stdout } = await runTool(find, { input: roots.map((path) => `./${path}`).join("\0"), accept: [0, 1] });
  const named = [...stdout.toString().matchAll(/(\S+) ([^\0]+)\0/g)]
    .map(([, time, path = ""]) => ({ time: Number(time), path }))
    .filter(({ path }) => !CACHE.test(path))
    .sort((a, b) => b.time - a.time)
    .map(({ path }) => (PACKAGE.exec(path)?.[0] ?? path).slice(2));
  return { files: [...new Set(named)].slice(0, MOST_NAMED) };
}
