// A program that lives exactly as long as a run. src/sandbox/awake.ts has the system stay awake while it does.
import { setTimeout as sleep } from "node:timers/promises";
import { keepHeapSmall } from "../heap.js";
import { awaitRun } from "../sandbox/agent/journal.js";
import { activeRun } from "../sandbox/agent/runner.js";
import { findSandbox } from "../sandbox/sandbox.js";

const RECONNECT_MS = 1_000;

keepHeapSmall();
const [name, run] = process.argv.slice(2);
const sandbox = await findSandbox({ cwd: process.cwd(), env: process.env }, name);
// The connection may break while the lid is closed, so only the runner can say that the run is over.
while ((await activeRun(sandbox))?.run === Number(run)) {
  await Promise.allSettled([awaitRun(sandbox, Number(run))]);
  await sleep(RECONNECT_MS);
}
