import { setTimeout as sleep } from "node:timers/promises";
import { answerOutcome, noteOutcome } from "../../run/steering.js";
import type { Params, Reply } from "../../wire/requests.js";
import type { Inbox, WorkingAgent } from "./backlog-inbox.js";
import { Journal } from "./journal.js";

/** The last run, if there has been one. It has an inbox while it is going on. */
export type Steered = { journal: Journal | undefined; inbox?: Inbox };

/** A worker that hangs must not hold up the user's command. */
const DELIVERY_MS = 10_000;
const NO_RUN = { refused: { why: "the sandbox has had no run yet", remedy: "Start one: sandbox up" } };

export async function tell({ journal, inbox }: Steered, { text, task }: Params<"tell">): Promise<Reply<"tell">> {
  if (!journal) return NO_RUN;
  const { events, reply } = noteOutcome(journal.state, inbox !== undefined, text, task);
  if ("refused" in reply) return reply;
  journal.append(...events);
  Journal.saveAll();
  // An agent that starts from now on has the note in its prompt.
  const agents = [...(inbox?.working ?? [])].filter((agent) => agent.task === (reply.task ?? agent.task));
  await Promise.all(
    agents.map(async (agent) => reply[(await deliver(agent, text)) ? "reached" : "missed"].push(agent.task)),
  );
  return reply.reached.length > 0 ? { ...reply, when: "now" } : reply;
}

export function answer({ journal, inbox }: Steered, { text, task }: Params<"answer">): Reply<"answer"> {
  if (!journal) return NO_RUN;
  const { events, reply } = answerOutcome(journal.state, inbox !== undefined, text, task);
  journal.append(...events);
  Journal.saveAll();
  return reply;
}

/** If the worker has stopped, the loop learns that from its own call. */
async function deliver(agent: WorkingAgent, text: string): Promise<boolean> {
  const [outcome] = await Promise.allSettled([
    Promise.race([agent.deliver?.(text), sleep(DELIVERY_MS, false, { ref: false })]),
  ]);
  return outcome.status === "fulfilled" && outcome.value === true;
}
