import type { Readable } from "node:stream";
import type { Params } from "../../../wire/requests.js";
import { isMounted } from "../mounted.js";
import { backUpBase, restoreRepository } from "./backup.js";
import { findRecord, saveRecord } from "./record.js";

/** Makes the private clone from a pack of the host's HEAD. Where there is a whole one already, it stays. */
export async function receiveClone({ head, branch, follows, shallow }: Params<"clone">, pack: Readable): Promise<void> {
  if (findRecord()) return;
  await backUpBase(pack, branch, head, shallow);
  await restoreRepository(branch, { checkOut: !isMounted() });
  saveRecord({
    v: 1,
    branch,
    follows,
    base: head,
    restsOn: head,
    afterRun: 0,
    held: [],
    generated: [],
    submodules: {},
  });
}
