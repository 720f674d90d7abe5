import * as z from "zod";
import { SandboxError } from "../../../base/errors.js";
import { list } from "../../../base/format.js";
import { remembered } from "../remembered.js";
import type { JiraApi } from "./api.js";

/** It is missing where nobody was signed in. */
export const accountSchema = z
  .object({ accountId: z.string(), accountType: z.string().optional(), displayName: z.string().default("") })
  .nullish();
export type Account = z.infer<typeof accountSchema>;
export type WriterCheck = (account: Account) => Promise<boolean>;

const idSchema = z.object({ accountId: z.string() });
const permissionsSchema = z.object({ permissions: z.record(z.string(), z.object({ havePermission: z.boolean() })) });

const NEEDED = ["BROWSE_PROJECTS", "ADD_COMMENTS", "TRANSITION_ISSUES"];

/** Unlike a search, this call is refused to a visitor who is not signed in. */
export async function ownAccountId(api: JiraApi): Promise<string> {
  return (await api.read("/myself", idSchema)).accountId;
}

/**
 * Tells whose text may reach a prompt: that of the token's own account, and of people who can be assigned the project's
 * issues. The type of an account is not enough, since a service desk's customer may have an ordinary one.
 */
export function writerCheck(api: JiraApi): WriterCheck {
  let self: string | undefined;
  const isAssignable = remembered(async (accountId: string) => {
    const query = new URLSearchParams({ project: api.project, accountId });
    const found = await api.read(`/user/assignable/search?${query}`, z.array(idSchema));
    return found.some((account) => account.accountId === accountId);
  });
  return async (account) => {
    if (!account) return false;
    self ??= await ownAccountId(api);
    // Apps repeat what strangers tell them.
    return account.accountId === self || (account.accountType === "atlassian" && isAssignable(account.accountId));
  };
}

export async function requireWriteAccess(api: JiraApi): Promise<void> {
  await ownAccountId(api);
  const query = new URLSearchParams({ projectKey: api.project, permissions: NEEDED.join(",") });
  const { permissions } = await api.read(`/mypermissions?${query}`, permissionsSchema);
  const missing = NEEDED.filter((name) => !permissions[name]?.havePermission);
  if (missing.length === 0) return;
  throw new SandboxError(`the Jira token cannot write to the issues of ${api.project}, so none could be closed`, {
    detail: `Its account lacks ${list(missing)}.`,
    remedy: "Ask an administrator of the project for that, or use another account.",
  });
}
