import type { RunSpec } from "../../../wire/spec.js";
import { isMounted } from "../mounted.js";
import { blobsOf } from "../workspace/git.js";
import { readRecord } from "../workspace/record.js";
import { hasHistory, IN_BRANCH, openRepository } from "./repository.js";

/** Notes what each carried file was sent on top of, so that it does not undo a later commit of the user's. */
export async function withCarriedBase(spec: RunSpec): Promise<RunSpec> {
  const { carry, request } = spec;
  // A run that a cluster resumes has its notes already.
  if (isMounted() || carry.every(({ committed }) => committed !== undefined)) return spec;
  await openRepository();
  const base = request?.do === "sync" && !request.keepsBase ? request.head : readRecord().base;
  if (!(await hasHistory(base))) return spec;
  const blobs = await blobsOf(base, [], IN_BRANCH);
  return { ...spec, carry: carry.map((file) => ({ ...file, committed: blobs.get(file.path) ?? null })) };
}
