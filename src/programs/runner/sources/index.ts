import { promptContent } from "../../../run/backlog/content.js";
import { reconcile } from "../../../run/backlog/reconcile.js";
import type { SourceSpec } from "../../../wire/spec.js";
import type { Job } from "../job.js";
import { readRecord, saveRecord } from "../workspace/record.js";
import { FileSource } from "./files.js";
import { PASSIVE, type Source } from "./source.js";

export async function openSource(job: Job, spec: SourceSpec): Promise<Source> {
  saveRecord({ ...readRecord(), backlog: spec.from === "files" ? spec.path : undefined });
  if (spec.from === "files") return FileSource.open(job.journal, spec);
  if (spec.from === "github") return (await import("./github.js")).githubSource(job, spec);
  return {
    ...PASSIVE,
    async read() {
      const reading = promptContent();
      job.journal.append(reconcile(job.journal.state, reading, true));
      return reading;
    },
  };
}
