import { messageOf } from "../../base/errors.js";
import { keepHeapSmall } from "../../base/heap.js";
import type { UpOptions } from "../../controller/load/request.js";
import { readRequest } from "../../controller/load/request.js";
import { saveRuns } from "../../controller/report/save-runs.js";
import { fetchWork } from "../../controller/sandbox/fetch.js";
import { followRun } from "../../controller/sandbox/follow.js";
import { keepAwake, stayAwake } from "../../controller/sandbox/keep-awake.js";
import type { Sandbox } from "../../controller/sandbox/sandbox.js";
import { askToStop } from "../../controller/sandbox/stop.js";
import { openSandbox, up } from "../../controller/sandbox/up.js";
import type { RunSummary } from "../../run/summary.js";
import { eventView } from "../../views/events.js";
import { fetchedLines } from "../../views/fetched.js";
import { BLANK, line } from "../../views/line.js";
import { exitCodeOf, failureOf, nextSteps, summaryLines } from "../../views/summary.js";
import { INTERRUPTED } from "./command.js";
import { showFailure } from "./failure.js";
import { print, tell } from "./output.js";
import { showProgress } from "./progress.js";

/** All of `sandbox up`: starts the run, shows it, and closes with its summary. Gives the exit status. */
export async function upAndWatch(options: UpOptions, detach = false): Promise<number> {
  stayAwake();
  const request = await readRequest(options);
  await using sandbox = await openSandbox(request);
  const started = await up(sandbox, request);
  await keepAwake(sandbox, started);
  const { run, wasActive } = started;
  const { name } = sandbox.identity;
  if (wasActive && (detach || options.flags.loop === false)) return leave(name);

  keepHeapSmall();
  const view = eventView(name);
  const summary = await stoppingOnCtrlC(sandbox, () =>
    followRun(sandbox, started, { onEvent: (event) => print(view(event)), untilReady: detach && run > 0 }),
  );
  if (!summary.stopReason) return leave(name);
  if (run === 0) return closeSetup(name, summary);
  await closeRun(sandbox, summary);
  return exitCodeOf(summary.stopReason);
}

/** The summary comes before the fetch, so that it shows even if that fails. */
export async function closeRun(sandbox: Sandbox, summary: RunSummary): Promise<void> {
  const { name } = sandbox.identity;
  const failure = failureOf(name, summary);
  await print([BLANK, ...summaryLines(name, failure ? { ...summary, detail: null } : summary), BLANK]);
  try {
    await print([...fetchedLines(name, await fetchWork(sandbox)), ...nextSteps(name, summary)]);
    await saveRuns(sandbox);
  } finally {
    // Last and on stderr, so that it is seen wherever the run's view went.
    if (failure) showFailure(failure, false);
  }
}

async function closeSetup(name: string, summary: RunSummary): Promise<number> {
  const failure = failureOf(name, summary);
  if (failure) throw failure;
  const { stopReason, why } = summary;
  if (stopReason === "done") await print([line(`${name} is up. Open a terminal in it: sandbox shell ${name}`, "good")]);
  else await print([line(`Setup has not finished: ${why}`, "warning")]);
  return exitCodeOf(stopReason);
}

async function leave(name: string): Promise<number> {
  await print([BLANK, line(`The run goes on in ${name}. Follow it: sandbox logs ${name} -f`, "good")]);
  return 0;
}

/** npm and npx pass the terminal's Ctrl-C on once more, and that echo is no second press. */
const ECHO_MS = 50;

async function stoppingOnCtrlC<T>(sandbox: Sandbox, work: () => Promise<T>): Promise<T> {
  let presses = 0;
  let pressedAt = 0;
  const onPress = () => {
    if (Date.now() - pressedAt < ECHO_MS) return;
    pressedAt = Date.now();
    presses += 1;
    if (presses > 2) process.exit(INTERRUPTED);
    const hint = presses === 1 ? "Press Ctrl-C again to stop now." : "Press Ctrl-C again to leave without waiting.";
    tell([BLANK, line(hint, "warning")]);
    askToStop(sandbox, presses > 1).catch((error: unknown) => {
      showProgress({ type: "warning", text: `the run could not be asked to stop: ${messageOf(error)}` });
    });
  };
  process.on("SIGINT", onPress);
  try {
    return await work();
  } finally {
    process.off("SIGINT", onPress);
  }
}
