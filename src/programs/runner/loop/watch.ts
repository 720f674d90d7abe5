import { setTimeout as sleep } from "node:timers/promises";
import { decide } from "../../../run/decide.js";
import type { Wait } from "../../../run/events.js";
import { clock } from "../clock.js";
import type { Worker } from "../crew/member.js";
import { holdBacklog } from "../sources/index.js";
import type { Loop } from "./context.js";

/** Reads the backlog, in the host's newer form if one has come, and the other sandboxes' claims on it. */
export async function readBacklog(loop: Loop, idleWorker: Worker | undefined): Promise<void> {
  await readLatest(loop, idleWorker);
  await loop.claims.look();
}

export async function readLatest(loop: Loop, idleWorker: Worker | undefined): Promise<void> {
  const { inbox } = loop;
  // One that comes during the read would pass for read.
  do {
    const sent = inbox.backlog;
    if (sent) {
      await holdBacklog(loop, sent);
      loop.source.replace?.(sent);
    }
    loop.content = await loop.source.read(idleWorker);
    if (inbox.backlog === sent) inbox.backlog = undefined;
  } while (inbox.backlog);
}

/** Polls the backlog until there is something else to do. A poll that finds nothing new adds nothing to the journal. */
export async function watch(loop: Loop, first: Wait, interval: number): Promise<void> {
  const { journal, state, crew } = loop;
  // When the machine sleeps, the run's deadline moves, and the end of the watch with it.
  for (let wait = first; ; ) {
    if (state.waiting?.why !== wait.why || state.waiting.until !== wait.until)
      journal.append({ type: "wait.started", ...wait });
    await sleepUntil(Math.min(Date.now() + interval, wait.until), () => isInterrupted(loop));
    if (isInterrupted(loop)) return;
    const { seq } = journal;
    await readBacklog(loop, crew.worker(1));
    if (journal.seq > seq) return journal.saveSummary();
    const next = decide(state, loop.work.policy, clock.now());
    if (next.do !== "watch") return;
    wait = next.wait;
  }
}

export async function wait(loop: Loop, due: Wait): Promise<void> {
  loop.journal.append({ type: "wait.started", ...due });
  await sleepUntil(due.until, () => isInterrupted(loop));
}

/** Whatever the user asks for during a wait is an event that ends it. */
function isInterrupted({ state }: Loop): boolean {
  return state.stopping !== undefined || state.waiting === undefined;
}

/** Looks at the wall clock often, since timers stand still while a laptop sleeps. */
async function sleepUntil(time: number, isOver: () => boolean): Promise<void> {
  while (Date.now() < time && !isOver()) await sleep(Math.min(200, time - Date.now()));
}
