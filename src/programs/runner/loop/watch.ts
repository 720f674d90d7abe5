import { setTimeout as sleep } from "node:timers/promises";
import { decide } from "../../../run/decide.js";
import type { Wait } from "../../../run/events.js";
import { clock } from "../clock.js";
import { openSource } from "../sources/index.js";
import type { Loop } from "./context.js";

/** Reads the backlog, in the host's newer form if one has come, and the other sandboxes' claims on it. */
export async function readBacklog(loop: Loop): Promise<void> {
  const sent = loop.inbox.backlog;
  if (sent) {
    loop.inbox.backlog = undefined;
    await loop.source.close?.();
    loop.source = await openSource(loop, sent);
  }
  loop.content = await loop.source.read();
  await loop.claims.look();
}

/** Polls the backlog until there is something else to do. A poll that finds nothing new adds nothing to the journal. */
export async function watch(loop: Loop, first: Wait, interval: number): Promise<void> {
  const { journal, state, inbox } = loop;
  // When the machine sleeps, the run's deadline moves, and the end of the watch with it.
  for (let wait = first; ; ) {
    if (state.waiting?.why !== wait.why || state.waiting.until !== wait.until)
      journal.append({ type: "wait.started", ...wait });
    await sleepUntil(Math.min(Date.now() + interval, wait.until), () => Boolean(state.stopping || inbox.backlog));
    if (state.stopping) return;
    const { seq } = journal;
    await readBacklog(loop);
    if (journal.seq > seq) return journal.saveSummary();
    const next = decide(state, loop.work.policy, clock.now());
    if (next.do !== "watch") return;
    wait = next.wait;
  }
}

/** Looks at the wall clock often, since timers stand still while a laptop sleeps. */
export async function sleepUntil(time: number, isOver: () => boolean): Promise<void> {
  while (Date.now() < time && !isOver()) await sleep(Math.min(200, time - Date.now()));
}
