import { unlessRefused } from "../failures.js";
import { remembered } from "../remembered.js";
import type { RepositoryApi } from "./api.js";
import { type Post, permissionSchema } from "./schemas.js";

/** Tells whose text may reach a prompt. MEMBER and COLLABORATOR say nothing here: both may have read access alone. */
export function writerCheck(api: RepositoryApi): (post: Post) => Promise<boolean> {
  const canWrite = remembered((login: string) => hasWriteAccess(api, login));
  return async ({ user, author_association }) => {
    if (author_association === "OWNER") return true;
    // Bots repeat what strangers tell them.
    if (!user || user.type === "Bot") return false;
    return canWrite(user.login);
  };
}

async function hasWriteAccess(api: RepositoryApi, login: string): Promise<boolean> {
  const path = `/collaborators/${encodeURIComponent(login)}/permission`;
  const found = await unlessRefused([404], api.get(path, permissionSchema));
  return found?.permission === "admin" || found?.permission === "write";
}
