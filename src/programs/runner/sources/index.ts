import { together } from "../../../base/together.js";
import { promptContent } from "../../../run/backlog/content.js";
import { reconcile } from "../../../run/backlog/reconcile.js";
import { isTrackerSource, type SourceSpec } from "../../../wire/spec.js";
import { unlessLost } from "../crew/crew.js";
import type { Coordinator } from "../landing/coordinator.js";
import { FileSource } from "./files.js";
import type { Source } from "./source.js";
import { openTrackerSource } from "./tracker.js";

/** Keeps the backlog's untracked files out of every worker's commits. */
export async function holdBacklog({ crew }: Coordinator, spec: SourceSpec): Promise<void> {
  const held = spec.from === "files" ? { path: spec.path, files: spec.files.map(({ path }) => path) } : { files: [] };
  await together(...crew.workers.map((worker) => unlessLost(crew, worker.run("holdBacklog", held))));
}

export async function openSource(coordinator: Coordinator, spec: SourceSpec): Promise<Source> {
  const { journal } = coordinator;
  await holdBacklog(coordinator, spec);
  if (spec.from === "files") return FileSource.open(coordinator, spec);
  if (isTrackerSource(spec)) return openTrackerSource(coordinator, spec);
  return {
    async read() {
      const reading = promptContent();
      journal.append(reconcile(journal.state, reading, true));
      return reading;
    },
  };
}
