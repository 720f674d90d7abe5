import { startExec } from "../../engines/docker/client/exec.js";
import { admitObjects, isStored, lfsStore } from "../../git/lfs.js";
import { ARCHIVE_OBJECTS, objectList } from "../../wire/lfs.js";
import type { Sandbox } from "./sandbox.js";

/** Brings back those of the sandbox's LFS objects that this machine lacks. */
export async function fetchLargeFiles({ engine, repository }: Sandbox, container: string, oids: string[]) {
  if (oids.length === 0) return;
  const store = await lfsStore(repository);
  const wanted = oids.filter((oid) => !isStored(store, oid));
  if (wanted.length === 0) return;
  const exec = await startExec(engine, container, { argv: ARCHIVE_OBJECTS, user: "agent" });
  try {
    exec.stderr.resume();
    exec.stdin.end(objectList(wanted));
    await admitObjects(store, wanted, exec.stdout);
  } finally {
    exec.detach();
  }
}
