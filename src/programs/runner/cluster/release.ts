import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { readStored } from "../../../base/stored.js";
import { RELEASED, RESTART_MS } from "../../../wire/cluster.js";
import { type MemberLink, memberLinkSchema } from "../../../wire/members.js";
import { STATE } from "../../../wire/paths.js";
import type { RunSpec } from "../../../wire/spec.js";
import { connectMember } from "../crew/link.js";
import { ignoreExited } from "../process/sweep.js";
import type { Handlers } from "../server/http2.js";
import { replaceFile, store } from "../store.js";
import { WORKLOAD } from "./workload.js";

// A member that is idle would hold its share of a node, so the coordinator frees the others when a job is over.

/** The controller that followed the run fetches from each member next, which is quicker while that is running. */
const GRACE_SECONDS = 10;

/** The members that have yet to be told. It outlasts worker 1's pod, and holds their secrets. */
const UNRELEASED_FILE = `${STATE}/unreleased.json`;
const unreleasedSchema = z.object({ workload: z.string(), members: z.array(memberLinkSchema) });

let releasing: AbortController | undefined;

function unreleased(): MemberLink[] {
  const kept = readStored(UNRELEASED_FILE, unreleasedSchema);
  return kept && kept.workload === WORKLOAD ? kept.members : [];
}

/** For a job that begins. It ends the release after the last job, and notes which members to release after this one. */
export function planRelease({ work, members: own = [] }: RunSpec): void {
  releasing?.abort();
  const others = unreleased().filter(({ member }) => !own.some((link) => link.member === member));
  // Setup alone is for looking around, in any member.
  store(UNRELEASED_FILE, { v: 1, workload: WORKLOAD, members: work.job === "setup" ? others : [...others, ...own] });
}

/** Tells each member that it may end. One that is being restarted is told when it is back, unless a job has begun. */
export function releaseMembers(): void {
  releasing = new AbortController();
  void tellMembers(unreleased(), releasing.signal);
}

async function tellMembers(members: MemberLink[], signal: AbortSignal): Promise<void> {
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
  if (!signal.aborted) rmSync(UNRELEASED_FILE, { force: true });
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
