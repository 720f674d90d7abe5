import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { RELEASED, RESTART_MS } from "../../../wire/cluster.js";
import type { MemberLink } from "../../../wire/members.js";
import { connectMember } from "../crew/link.js";
import { ignoreExited } from "../process/sweep.js";
import type { Handlers } from "../server/http2.js";
import { replaceFile } from "../store.js";
import { WORKLOAD } from "./workload.js";

// A member that is idle would hold its share of a node, so the coordinator frees the others when a job is over.

/** The controller that followed the run fetches from each member next, which is quicker while that is running. */
const GRACE_SECONDS = 10;

/** Tells each member that it may end. One that is being restarted is told when it is back, unless a job has begun. */
export async function releaseMembers(members: MemberLink[], signal: AbortSignal): Promise<void> {
  const release = async (link: MemberLink) => {
    for (const deadline = Date.now() + RESTART_MS; !signal.aborted && Date.now() < deadline; await sleep(1_000)) {
      const client = await connectMember(link, 0);
      if (!client) continue;
      const [told] = await Promise.allSettled([signal.aborted || client.ask("release", {})]);
      await client.close();
      if (told.status === "fulfilled") return;
    }
  };
  await Promise.all(members.map(release));
}

/** For a new connection from the coordinator, which needs this member unless it says otherwise. */
export function releaseHandlers(): Handlers {
  cancelRelease();
  return {
    release() {
      replaceFile(RELEASED, WORKLOAD ?? "");
      return {};
    },
  };
}

export function cancelRelease(): void {
  rmSync(RELEASED, { force: true });
}

/** Ends this member with status 0, which completes its Job, once it has been freed and nobody is using it. */
export function exitWhenReleased(): void {
  let idleSeconds = 0;
  setInterval(() => {
    const isReleased = existsSync(RELEASED) && readFileSync(RELEASED, "utf8") === WORKLOAD;
    idleSeconds = isReleased && !hasVisitor() ? idleSeconds + 1 : 0;
    if (idleSeconds >= GRACE_SECONDS) process.exit(0);
  }, 1_000);
}

/** Whether a shell, a fetch or another command is in the container. Like its first process, those have no parent here. */
function hasVisitor(): boolean {
  const others = readdirSync("/proc").filter((name) => /^\d+$/.test(name) && name !== "1");
  return others.some((pid) =>
    /^PPid:\s+0$/m.test(ignoreExited(() => readFileSync(`/proc/${pid}/status`, "utf8")) ?? ""),
  );
}
