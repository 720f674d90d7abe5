import type { Readable } from "node:stream";
import { isAncestor } from "../../git/git.js";
import { sandboxRef } from "../../git/names.js";
import { importPack } from "../../git/quarantine.js";
import { type Repository, sandboxFolder } from "../../git/repository.js";
import type { Export } from "../../wire/replies.js";
import { whileLocked } from "../store/lock.js";
import { moveRefs } from "./import-work.js";

/** Takes in what a worker other than the first has not landed, under rescue/worker-N. Returns the refs' full names. */
export async function importWorkerWork(
  repository: Repository,
  name: string,
  worker: number,
  exported: Export & { base: string },
  pack: Readable,
): Promise<string[]> {
  const { base, good = base, refs, onlyBacklog } = exported;
  await importPack(repository, exported.pack ? pack : undefined, [good, ...Object.values(refs)]);

  const own = `rescue/worker-${worker}`;
  const wanted = new Map<string, string>();
  for (const [ref, tip] of Object.entries(refs)) {
    if (ref === "wip" && onlyBacklog) continue;
    if (ref !== "head") wanted.set(`${own}-${ref.replace("rescue/", "")}`, tip);
    else if (!(await isAncestor(repository, tip, good))) wanted.set(own, tip);
  }
  await whileLocked(sandboxFolder(repository, name), () => moveRefs(repository, name, wanted, [own, `${own}-wip`]));
  return [...wanted.keys()].map((ref) => sandboxRef(name, ref));
}
