import { promptContent } from "../../../run/backlog/content.js";
import { reconcile } from "../../../run/backlog/reconcile.js";
import { isTrackerSource, type SourceSpec } from "../../../wire/spec.js";
import type { Job } from "../job.js";
import { readRecord, saveRecord } from "../workspace/record.js";
import { FileSource } from "./files.js";
import type { Source } from "./source.js";
import { openTrackerSource } from "./tracker.js";

export async function openSource(job: Job, spec: SourceSpec): Promise<Source> {
  saveRecord({ ...readRecord(), backlog: spec.from === "files" ? spec.path : undefined });
  if (spec.from === "files") return FileSource.open(job.journal, spec);
  if (isTrackerSource(spec)) return openTrackerSource(job, spec);
  return {
    async read() {
      const reading = promptContent();
      job.journal.append(reconcile(job.journal.state, reading, true));
      return reading;
    },
  };
}
