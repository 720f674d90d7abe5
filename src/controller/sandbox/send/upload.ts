import type { Upload } from "../../../base/archive.js";
import type { Params, UploadName } from "../../../wire/requests.js";
import type { RunSpec } from "../../../wire/spec.js";
import type { BasicSandbox } from "../sandbox.js";

/** Sends the runner a request with its stream. Returns the runner's reason, if it would not take it. */
export async function upload<Name extends UploadName>(
  sandbox: BasicSandbox,
  name: Name,
  params: Params<Name>,
  { stream, done }: Upload,
): Promise<string | undefined> {
  const receipt: Promise<{ refused?: string | undefined }> = sandbox
    .runner()
    .then((runner) => runner.ask(name, params, { upload: stream }))
    // Once nobody reads the stream, its writer would wait for ever to write the rest.
    .finally(() => stream.unpipe().resume());
  await Promise.allSettled([done, receipt]);
  await done;
  return (await receipt).refused;
}

/** The files that go in as they are on disk, and not by way of git. */
export function sentPaths({ carry, work }: Pick<RunSpec, "carry" | "work">): string[] {
  const backlog = work.job === "loop" && work.source.from === "files" ? work.source.files : [];
  return [...carry, ...backlog].map(({ path }) => path);
}
