import { mkdirSync } from "node:fs";
import { keepHeapSmall } from "../../../../base/heap.js";
import { runFolder, transcriptFile } from "../../../../wire/paths.js";
import { activityLog } from "../../logs/activity.js";
import { transcripts } from "../../logs/transcripts.js";
import type { Input } from "../../operations.js";
import type { Log } from "../context.js";

/** Keeps an agent's output within bounds, and says where it was cut. */
export function recorder(log: Log, { run, call, room }: Input<"callAgent">) {
  keepHeapSmall();
  mkdirSync(runFolder(run), { recursive: true });
  const { add, close } = transcripts.open(transcriptFile(run, call));
  return { output: add, activity: activityLog(log, call, room.activity), close };
}
