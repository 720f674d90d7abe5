import * as z from "zod";
import { SandboxError } from "../../../base/errors.js";
import { TrackerRefused } from "../failures.js";
import type { RepositoryApi } from "./api.js";

const pullSchema = z.object({
  number: z.number(),
  html_url: z.string(),
  title: z.string(),
  body: z.string().nullable(),
  draft: z.boolean().default(false),
  head: z.object({ ref: z.string() }),
  base: z.object({ ref: z.string() }),
});
export type Pull = z.infer<typeof pullSchema>;

const START = "<!-- sandbox:report -->";
const END = "<!-- /sandbox:report -->";

export async function defaultBranch(api: RepositoryApi): Promise<string> {
  return (await api.get("", z.object({ default_branch: z.string() }))).default_branch;
}

/** The open pull request of a branch. `head` is OWNER:BRANCH. */
export async function findPull(api: RepositoryApi, head: string): Promise<Pull | undefined> {
  const found = await api.getAll("/pulls", { state: "open", head }, pullSchema);
  return found.find((pull) => head.endsWith(`:${pull.head.ref}`));
}

/** Opens it as a draft, except in a repository whose plan has none. */
export async function openPull(
  api: RepositoryApi,
  { head, base, title, report }: { head: string; base: string; title: string; report: string },
): Promise<Pull> {
  const post = (draft: boolean) =>
    api.write(
      { method: "POST", path: "/pulls", body: { head, base, title, body: withReport("", report), draft } },
      async () => (await findPull(api, head)) !== undefined,
    );
  await post(true).catch((error: unknown) => {
    if (error instanceof TrackerRefused && /draft pull requests are not supported/i.test(error.detail ?? ""))
      return post(false);
    throw error;
  });
  const pull = await findPull(api, head);
  if (pull) return pull;
  throw new SandboxError("GitHub took the pull request, but does not list it yet", {
    remedy: "Look there, or try again.",
  });
}

/** Title and base change only where they are given. */
export async function updatePull(
  api: RepositoryApi,
  pull: Pull,
  { report, ...given }: { base?: string; title?: string; report: string },
): Promise<void> {
  const body = { ...given, body: withReport(pull.body ?? "", report) };
  await api.repeat({ method: "PATCH", path: `/pulls/${pull.number}`, body });
}

/** What people have written above and below the report stays. */
function withReport(body: string, report: string): string {
  const section = `${START}\n${report.replaceAll("sandbox:report", "sandbox report").trim()}\n${END}`;
  const start = body.indexOf(START);
  const end = body.indexOf(END, start);
  if (start < 0 || end < 0) return [body.trimEnd(), section].filter(Boolean).join("\n\n");
  return body.slice(0, start) + section + body.slice(end + END.length);
}
