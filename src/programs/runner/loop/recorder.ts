import { keepHeapSmall } from "../../../base/heap.js";
import { STATE, transcriptFile } from "../../../wire/paths.js";
import type { Job } from "../job.js";
import { activityLog } from "../logs/activity.js";
import { Transcripts } from "../logs/transcripts.js";

const transcripts = new Transcripts(`${STATE}/runs`);

/** Keeps an agent's output within bounds, and says where it was cut. */
export function recorder({ journal }: Job, call: number, activityBytes: number) {
  keepHeapSmall();
  const { add, close } = transcripts.open(transcriptFile(journal.run, call));
  return { output: add, activity: activityLog(journal, call, activityBytes), close };
}
