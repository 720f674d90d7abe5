import { messageOf } from "../../base/errors.js";
import { keepHeapSmall } from "../../base/heap.js";
import type { EndedRun, Watcher } from "../../controller/api/logs.js";
import { eventView } from "../../views/events.js";
import { fetchedLines } from "../../views/fetched.js";
import { BLANK, line } from "../../views/line.js";
import { nextSteps, summaryLines } from "../../views/summary.js";
import { INTERRUPTED } from "./command.js";
import { print, showFailure, showProgress, tell } from "./terminal.js";

/** Prints a run's events as they come, and then its summary and where its work is. */
export function printingWatcher(name: string): Watcher {
  keepHeapSmall();
  const view = eventView(name);
  return { onEvent: (event) => print(view(event)), onEnd: showEnd };
}

async function showEnd({ name, summary, failure, work }: EndedRun): Promise<void> {
  await print([BLANK, ...summaryLines(name, failure ? { ...summary, detail: null } : summary), BLANK]);
  try {
    await print([...fetchedLines(name, await work), ...nextSteps(name, summary)]);
  } finally {
    // The failure comes last and on stderr, so that it is seen wherever the run's view went.
    if (failure) showFailure(failure, false);
  }
}

/** npm and npx pass the terminal's Ctrl-C on once more, and that echo is no second press. */
const ECHO_MS = 50;

/** Makes Ctrl-C stop the run, until the returned function is called. */
export function stopOnCtrlC(askToStop: (now: boolean) => Promise<void>): () => void {
  let presses = 0;
  let pressedAt = 0;
  const onPress = () => {
    if (Date.now() - pressedAt < ECHO_MS) return;
    pressedAt = Date.now();
    presses += 1;
    if (presses > 2) process.exit(INTERRUPTED);
    const hint = presses === 1 ? "Press Ctrl-C again to stop now." : "Press Ctrl-C again to leave without waiting.";
    tell([BLANK, line(hint, "warning")]);
    askToStop(presses > 1).catch((error: unknown) => {
      showProgress({ type: "warning", text: `the run could not be asked to stop: ${messageOf(error)}` });
    });
  };
  process.on("SIGINT", onPress);
  return () => process.off("SIGINT", onPress);
}
