import { readFile } from "node:fs/promises";
import { assetPath } from "../../../assets.js";
import { type Exec, startExec } from "../../../engines/docker/client/exec.js";
import { partName } from "../../../engines/docker/labels.js";
import { SOCKET } from "../../../wire/paths.js";
import type { Sandbox } from "../sandbox.js";

/** How many more requests are expected, and the relay that has been started for the next. */
type Ahead = { left: number; spare?: Promise<Exec> };

const aheads = new WeakMap<Sandbox, Ahead>();

/** An exec that is joined to the runner's socket. Its script comes from here, so it serves a sandbox of any release. */
async function startRelay({ engine, identity }: Sandbox): Promise<Exec> {
  // -T: no variable of the image's can make Perl load anything.
  const argv = ["/usr/bin/perl", "-T", "-e", await readFile(assetPath("dist/relay.pl"), "utf8"), SOCKET];
  return startExec(engine, partName(identity, "agent"), { argv, user: "root" });
}

/** A relay for one request. */
export function takeRelay(sandbox: Sandbox): Promise<Exec> {
  const ahead = aheads.get(sandbox);
  const relay = ahead?.spare ?? startRelay(sandbox);
  if (ahead) {
    ahead.left -= 1;
    ahead.spare = ahead.left > 0 ? startRelay(sandbox) : undefined;
    // Its failure is for whoever takes it.
    void Promise.allSettled([ahead.spare]);
  }
  return relay;
}

/**
 * An exec takes longer to start than most requests take to answer. So while `work` makes up to this many, with the
 * sandbox that it is given, each starts the relay for the next. The container must not be replaced between them.
 */
export async function expectingRequests<T>(sandbox: Sandbox, count: number, work: (sandbox: Sandbox) => Promise<T>) {
  const own = { ...sandbox };
  const ahead: Ahead = { left: count };
  aheads.set(own, ahead);
  try {
    return await work(own);
  } finally {
    aheads.delete(own);
    const [unused] = await Promise.allSettled([ahead.spare]);
    if (unused.status === "fulfilled") unused.value?.detach();
  }
}
