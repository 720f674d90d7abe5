import { UsageError } from "../../base/errors.js";
import type { Emit } from "../../base/progress.js";
import { openRepository } from "../../git/repository.js";
import { LivePage } from "../../report/page/live.js";
import { HIGHEST_PORT } from "../../wire/ports.js";
import { repositoryName } from "../report/build.js";
import { findReports } from "../report/find.js";
import { WatchedReports } from "../report/live/reports.js";
import { servePage } from "../report/live/server.js";
import type { Target } from "./results.js";
import type { ServedReport } from "./serving-types.js";

/** Serves the page of the named sandbox, or of all that have a run by then, and keeps it current until it is closed. */
export async function serveReports(target: Target, port = 0): Promise<ServedReport> {
  if (port > HIGHEST_PORT) throw new UsageError(`${port} is not a port`, { remedy: `The highest is ${HIGHEST_PORT}.` });
  const context = { ...target, emit: withoutRepeats(target.emit) };
  const found = await findReports(context, { name: target.name });
  const repository = await openRepository(context.cwd);
  const reports = new WatchedReports(context, repository, target.name);
  await reports.add(found);
  const server = await servePage(new LivePage(repositoryName(repository), reports), port);
  const closed = new AbortController();
  const watching = reports.watch(closed.signal);
  return {
    url: server.url,
    async close() {
      server.close();
      closed.abort();
      await watching;
    },
  };
}

/** The same steps are taken every few seconds, and would say the same each time. */
function withoutRepeats(emit: Emit): Emit {
  const said = new Set<string>();
  return (progress) => {
    if (!said.has(progress.text)) emit(progress);
    said.add(progress.text);
  };
}
