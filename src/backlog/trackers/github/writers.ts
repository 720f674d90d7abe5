import { unlessRefused } from "../failures.js";
import type { RepositoryApi } from "./api.js";
import { type Comment, permissionSchema } from "./schemas.js";

/** An answer expires, so that access which is taken away during a run stops counting. */
const REMEMBER_MS = 15 * 60_000;

/** Tells whose text may reach a prompt. MEMBER and COLLABORATOR say nothing here: both may have read access alone. */
export function writerCheck(api: RepositoryApi): (text: Comment) => Promise<boolean> {
  const known = new Map<string, { canWrite: boolean; until: number }>();
  return async ({ user, author_association }) => {
    if (author_association === "OWNER") return true;
    // Bots repeat what strangers tell them.
    if (!user || user.type === "Bot") return false;
    const remembered = known.get(user.login);
    if (remembered && remembered.until > Date.now()) return remembered.canWrite;
    const canWrite = await hasWriteAccess(api, user.login);
    known.set(user.login, { canWrite, until: Date.now() + REMEMBER_MS });
    return canWrite;
  };
}

async function hasWriteAccess(api: RepositoryApi, login: string): Promise<boolean> {
  const path = `/collaborators/${encodeURIComponent(login)}/permission`;
  const found = await unlessRefused([404], api.get(path, permissionSchema));
  return found?.permission === "admin" || found?.permission === "write";
}
