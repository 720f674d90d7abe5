import { lastRun, noteInterruption } from "../begin-run.js";
import { answer, type Steered, tell } from "../steering.js";
import type { Handlers } from "./http2.js";

/** A reader may append to the journal only while the sandbox is stopped. The controller sees to that. */
export const stoppedHandlers: Handlers = {
  tell: async (params) => tell(await stoppedRun(), params),
  answer: async (params) => answer(await stoppedRun(), params),
};

async function stoppedRun(): Promise<Steered> {
  // Otherwise the time since the kill would count as time that the run went on.
  await noteInterruption();
  return { journal: await lastRun() };
}
