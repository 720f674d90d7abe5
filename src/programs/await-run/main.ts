// A program that lives exactly as long as a run. src/controller/sandbox/keep-awake.ts has the system stay awake while it does.
import { setTimeout as sleep } from "node:timers/promises";
import { keepHeapSmall } from "../../base/heap.js";
import { findSandbox } from "../../controller/sandbox/find.js";
import { awaitRun } from "../../controller/sandbox/journal.js";

const RECONNECT_MS = 1_000;

keepHeapSmall();
const [name, run] = process.argv.slice(2);
const sandbox = await findSandbox({ cwd: process.cwd(), env: process.env, emit: () => undefined }, name);
// The connection may break while the lid is closed, so only the runner can say that the run is over.
while ((await sandbox.activeRun())?.run === Number(run)) {
  await Promise.allSettled([awaitRun(sandbox, Number(run))]);
  await sleep(RECONNECT_MS);
}
await sandbox.disconnect();
