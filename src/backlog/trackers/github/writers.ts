import { Refused } from "./answer.js";
import type { RepositoryApi } from "./api.js";
import { type Comment, permissionSchema } from "./shapes.js";

/** So that access which is taken away during the night stops counting. */
const REMEMBER_MS = 15 * 60_000;

/** Tells whose text may reach a prompt. MEMBER and COLLABORATOR say nothing here: both may have read access alone. */
export function writersOf(api: RepositoryApi): (text: Comment) => Promise<boolean> {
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
  try {
    const { permission } = await api.get(`/collaborators/${encodeURIComponent(login)}/permission`, permissionSchema);
    return permission === "admin" || permission === "write";
  } catch (error) {
    if (error instanceof Refused && error.status === 404) return false;
    throw error;
  }
}
