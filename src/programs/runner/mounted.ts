import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { SandboxError } from "../../base/errors.js";
import { AGENT_HOME, HANDOVER, WORKSPACE } from "../../wire/paths.js";
import { replaceFile } from "./store.js";

// With --mount, /workspace is the user's working tree, and /workspace/.git is still the sandbox's own repository.

const IMAGE_ID = 1000;
const PUBLISH_DEADLINE_MS = 120_000;

export function isMounted(): boolean {
  return existsSync(HANDOVER);
}

/** Gives `agent` the ids that its home folder was given for the tree. */
export function adoptOwner(): void {
  if (!isMounted()) return;
  const { uid, gid } = statSync(AGENT_HOME);
  if (uid === 0 || gid === 0) throw new SandboxError("the agent's home folder must not be root's");
  const entries = { "/etc/group": `agent:x:${gid}:`, "/etc/passwd": `agent:x:${uid}:${gid}::${AGENT_HOME}:/bin/bash` };
  if (readFileSync("/etc/passwd", "utf8").startsWith(entries["/etc/passwd"])) return;
  // What the image made for `agent`, such as a folder for sockets, stays writable. Root may not chown it.
  const own = ["/opt", "/run", "-xdev", "!", "-readable", "-prune", "-o", "-uid", `${IMAGE_ID}`, "!", "-type", "l"];
  const open = ["-exec", "/usr/bin/chmod", "a+rwX", "{}", "+"];
  execFileSync("/usr/bin/find", [...own, ...open], { uid: IMAGE_ID, gid: IMAGE_ID, cwd: "/" });
  for (const [file, entry] of Object.entries(entries)) {
    replaceFile(file, `${entry}\n${readFileSync(file, "utf8").replace(/^agent:.*\n/m, "")}`);
  }
}

/** When the user replaces .env or node_modules, the kernel removes the mount that hid it, and the sandbox must stop. */
export function watchPrivateMounts(onUnmounted: (path: string) => void): void {
  const mountPoints = () =>
    readFileSync("/proc/self/mountinfo", "utf8")
      .split("\n")
      .flatMap((line) => line.split(" ")[4] ?? [])
      .filter((path) => path.startsWith(`${WORKSPACE}/`));
  const mounts = mountPoints();
  if (mounts.length === 0) return;
  setInterval(() => {
    const left = mountPoints();
    // A mount moves along with a renamed folder, so only a smaller number of mounts shows that one is gone.
    if (left.length < mounts.length) onUnmounted(mounts.find((path) => !left.includes(path)) ?? WORKSPACE);
  }, 100);
}

function readHandover(name: "published" | "halted"): string | undefined {
  const file = `${HANDOVER}/${name}`;
  return existsSync(file) ? readFileSync(file, "utf8").trim() : undefined;
}

/** The commit that the host's branch was last put on. */
export function publishedCommit(): string | undefined {
  return readHandover("published");
}

/** Once the user has moved on, the tree is theirs, and nothing in it may be committed or rolled back. */
export function assertMountNotHalted(): void {
  const why = readHandover("halted");
  if (why === undefined) return;
  throw new SandboxError(`the mounted tree is left as it is, because ${why}`, {
    remedy: "Commit or stash what is uncommitted, and run `sandbox up` again.",
  });
}

export async function awaitPublished(commit: string): Promise<void> {
  const deadline = Date.now() + PUBLISH_DEADLINE_MS;
  while (isMounted() && publishedCommit() !== commit) {
    assertMountNotHalted();
    if (Date.now() > deadline) {
      throw new SandboxError(`commit ${commit.slice(0, 7)} has not reached your branch`, {
        remedy: "Look for a stale .git/index.lock, and run `sandbox up` again.",
      });
    }
    await sleep(20);
  }
}
