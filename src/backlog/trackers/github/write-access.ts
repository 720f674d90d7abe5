import * as z from "zod";
import { SandboxError } from "../../../base/errors.js";
import { TrackerRefused } from "../failures.js";
import type { RepositoryApi } from "./api.js";
import { tokenVariables } from "./token.js";

const repositorySchema = z.object({ permissions: z.object({ pull: z.boolean(), push: z.boolean() }).optional() });

const SWITCHED_OFF = 410;
const INVALID = 422;

/** Throws unless the token may comment on, label and close issues. It changes nothing. */
export async function requireWriteAccess(api: RepositoryApi): Promise<void> {
  const detail = (await missingRole(api)) ?? (await missingPermission(api, "/issues"));
  if (detail === undefined) return;
  throw new SandboxError(`the GitHub token cannot write to the issues of ${api.repository}, so none could be closed`, {
    detail,
    remedy: `Set ${tokenVariables(api.site.url)[0]} to one with the permission "Issues: Read and write" for it, or with the scope "repo".`,
  });
}

/** Throws unless the token may open and edit pull requests. It changes nothing. */
export async function requirePullAccess(api: RepositoryApi): Promise<void> {
  const detail = await missingPermission(api, "/pulls");
  if (detail === undefined) return;
  throw new SandboxError(`the GitHub token cannot open a pull request in ${api.repository}`, {
    detail,
    remedy: `Set ${tokenVariables(api.site.url)[0]} to one with the permission "Pull requests: Read and write" for it, or with the scope "repo".`,
  });
}

/** Anyone may file an issue in a public repository, but not close another's. An app has no role, not even to pull. */
async function missingRole(api: RepositoryApi): Promise<string | undefined> {
  const { permissions } = await api.get("", repositorySchema);
  return permissions?.pull && !permissions.push ? "Its account has no write access to the repository." : undefined;
}

/** The role says nothing of what a token was granted. GitHub checks that before it finds that the body is empty. */
async function missingPermission(api: RepositoryApi, path: string): Promise<string | undefined> {
  try {
    await api.repeat({ method: "POST", path, body: {} });
    return undefined;
  } catch (error) {
    if (!(error instanceof TrackerRefused) || error.status === SWITCHED_OFF) throw error;
    return error.status === INVALID ? undefined : `GitHub answers ${error.status}: ${error.detail}`;
  }
}
