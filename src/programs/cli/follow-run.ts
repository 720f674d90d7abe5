import { messageOf } from "../../base/errors.js";
import { keepHeapSmall } from "../../base/heap.js";
import type { EndedRun, Watcher } from "../../controller/api/logs.js";
import { eventView } from "../../views/events.js";
import { fetchedLines } from "../../views/fetched.js";
import { BLANK, line } from "../../views/line.js";
import { nextSteps, summaryLines } from "../../views/summary.js";
import { isShownInRows, WorkerRows } from "../../views/worker-rows.js";
import { INTERRUPTED } from "./command.js";
import { showFailure } from "./failure.js";
import { ECHO_MS } from "./interrupt.js";
import { canShowLiveRows, print, showLiveRows, showProgress, tell } from "./terminal.js";

const REDRAW_MS = 250;

/**
 * Prints a run's events as they come, and then its summary and where its work is. While a terminal follows several
 * workers, each has a live row in place of all that its agent says.
 */
export function printingWatcher(name: string, { follow = true, isOneWorker = false } = {}): Watcher {
  keepHeapSmall();
  const view = eventView(name, { isOneWorker });
  if (!follow || isOneWorker || !canShowLiveRows()) return { onEvent: (event) => print(view(event)), onEnd: showEnd };

  const rows = new WorkerRows();
  const redraws = setInterval(() => showLiveRows(rows.lines(Date.now())), REDRAW_MS).unref();
  return {
    onEvent(event) {
      rows.push(event);
      const lines = view(event);
      return print(rows.hasSeveral ? lines.filter(({ isPassing }) => !isPassing && !isShownInRows(event)) : lines);
    },
    onClose() {
      clearInterval(redraws);
      showLiveRows([]);
    },
    onEnd: showEnd,
  };
}

/** The watcher of `up`, for which Ctrl-C stops the run. */
export function stoppingWatcher(name: string, askToStop: (now: boolean) => Promise<void>): Watcher {
  const watcher = printingWatcher(name);
  const release = stopOnCtrlC(askToStop);
  const onClose = () => {
    release();
    watcher.onClose?.();
  };
  return { ...watcher, onClose };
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

/** Makes Ctrl-C stop the run, until the returned function is called. */
function stopOnCtrlC(askToStop: (now: boolean) => Promise<void>): () => void {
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
