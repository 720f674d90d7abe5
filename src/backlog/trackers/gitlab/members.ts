import * as z from "zod";
import { SandboxError } from "../../../base/errors.js";
import { TrackerRefused, unlessRefused } from "../failures.js";
import { remembered } from "../remembered.js";
import type { ProjectApi } from "./api.js";

export const authorSchema = z.object({ id: z.number(), username: z.string() });
export type Author = z.infer<typeof authorSchema>;

const userSchema = z.object({ id: z.number(), is_admin: z.boolean().optional() });
const memberSchema = z.object({ access_level: z.number() });

const PLANNER = 15;
const DEVELOPER = 30;
const INVALID = 400;
/** The names that GitLab gives to the accounts behind access tokens. */
const BOT = /^(?:(?:project|group)_\d+_bot|service_account_)/;

/** Tells whose text may reach a prompt: that of the token's own account, and of people who may push. */
export function writerCheck(api: ProjectApi): (author: Author) => Promise<boolean> {
  let self: number | undefined;
  const isDeveloper = remembered(async (id: number) => (await accessLevel(api, id)) >= DEVELOPER);
  return async ({ id, username }) => {
    self ??= (await currentUser(api)).id;
    // Bots repeat what strangers tell them.
    return id === self || (!BOT.test(username) && isDeveloper(id));
  };
}

export async function requireWriteAccess(api: ProjectApi): Promise<void> {
  const detail = (await missingRole(api)) ?? (await missingScope(api));
  if (detail === undefined) return;
  throw new SandboxError(`the GitLab token cannot write to the issues of ${api.project}, so none could be closed`, {
    detail,
    remedy: "Set GITLAB_TOKEN to one with the scope `api`, whose account is at least a Reporter there.",
  });
}

async function missingRole(api: ProjectApi): Promise<string | undefined> {
  const { id, is_admin: isAdmin } = await currentUser(api);
  const mayClose = isAdmin || (await accessLevel(api, id)) >= PLANNER;
  return mayClose ? undefined : "Its account has no role in the project that may close issues.";
}

/** The role says nothing of the token's scopes. GitLab checks those before it finds that an issue has no title. */
async function missingScope({ connection, issues, project }: ProjectApi): Promise<string | undefined> {
  try {
    await connection.retrying(() => issues.create(project, ""));
    return undefined;
  } catch (error) {
    if (!(error instanceof TrackerRefused)) throw error;
    return error.status === INVALID ? undefined : `GitLab answers ${error.status}: ${error.detail}`;
  }
}

function currentUser({ connection, users }: ProjectApi) {
  return connection.read(userSchema, () => users.showCurrentUser());
}

async function accessLevel({ connection, members, project }: ProjectApi, id: number): Promise<number> {
  const member = connection.read(memberSchema, () => members.show(project, id, { includeInherited: true }));
  return (await unlessRefused([404], member))?.access_level ?? 0;
}
