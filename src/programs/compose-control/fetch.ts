import type { Socket } from "node:net";
import { PassThrough, type Readable } from "node:stream";
import lockfile from "proper-lockfile";
import { messageOf, SandboxError } from "../../base/errors.js";
import { type Fetched, importWork, knownCommits } from "../../controller/sandbox/import-work.js";
import { orCheckedAlone } from "../../git/checked-alone.js";
import { isAncestor } from "../../git/git.js";
import { admitObjects, isStored, lfsStore } from "../../git/lfs.js";
import type { Repository } from "../../git/repository.js";
import { type ExportScope, exportSchema } from "../../wire/requests.js";
import { nothingSchema, open, readReply } from "./ask.js";
import type { Control } from "./control.js";

/** A shell and the keeper take turns, or an older export could land after a newer one. */
const LOCK = "/tmp/fetch";
const HALF_AN_HOUR = { retries: 18_000, factor: 1, minTimeout: 100 };

/** `commits` leaves out what is uncommitted, as is right while an agent is at work. */
export async function fetch(control: Control, scope: "all" | "commits"): Promise<Fetched | undefined> {
  let isLost = false;
  const options = { realpath: false, retries: HALF_AN_HOUR, onCompromised: () => (isLost = true) };
  const release = await lockfile.lock(LOCK, options).catch((cause: unknown) => {
    throw new SandboxError("another fetch does not end", { cause, detail: messageOf(cause) });
  });
  try {
    return await orCheckedAlone((part) => transfer(control, part), scope);
  } finally {
    if (!isLost) await release();
  }
}

async function transfer({ name, repository }: Control, scope: ExportScope): Promise<Fetched | undefined> {
  const have = await knownCommits(repository, name);
  const { socket } = await open({ ask: "export" }, nothingSchema);
  try {
    socket.write(`${JSON.stringify({ have, scope })}\n`);
    const exported = await readReply(socket, exportSchema);
    if (!exported.base) return undefined;
    const fetched = await importWork(repository, name, exported, restOf(socket));
    await fetchLargeFiles(repository, exported.lfs ?? []);
    return { ...fetched, merged: await isAncestor(repository, exported.good ?? exported.base, "HEAD") };
  } finally {
    socket.destroy();
  }
}

async function fetchLargeFiles(repository: Repository, held: string[]): Promise<void> {
  const store = await lfsStore(repository);
  const oids = held.filter((oid) => !isStored(store, oid));
  if (oids.length === 0) return;
  const { socket } = await open({ ask: "large-files", oids }, nothingSchema);
  await admitObjects(store, oids, restOf(socket)).finally(() => socket.destroy());
}

/** Given the socket itself, a reader would also wait for its writing side to end. */
function restOf(socket: Socket): Readable {
  const rest = socket.pipe(new PassThrough());
  socket.on("close", () => rest.end());
  return rest;
}
