import { SandboxError } from "../../base/errors.js";

export type Pull = { number: number; url: string; title: string; body: string; draft: boolean; base: string };
export type NewPull = { branch: string; base: string; title: string; body: string };

/** A repository's pull requests, which GitLab calls merge requests. */
export interface PullRequests {
  /** Disarms what only this service acts on in a text that is already safe to show on GitHub. */
  escape(text: string): string;
  defaultBranch(): Promise<string>;
  /** The open one from this branch of the repository itself. */
  find(branch: string): Promise<Pull | undefined>;
  /** Opens a draft where the repository has drafts. It is safe to repeat. */
  open(pull: NewPull): Promise<void>;
  /** Title and base change only where they are given. */
  update(pull: Pull, changes: { base?: string; title?: string; body: string }): Promise<void>;
  dispose(): Promise<void>;
}

const START = "<!-- sandbox:report -->";
const END = "<!-- /sandbox:report -->";

export async function openPull(pulls: PullRequests, pull: NewPull): Promise<Pull> {
  await pulls.open(pull);
  const opened = await pulls.find(pull.branch);
  if (opened) return opened;
  throw new SandboxError("the request was opened, but is not listed yet", { remedy: "Look there, or try again." });
}

/** What people have written above and below the report stays. */
export function withReport(body: string, report: string): string {
  const section = `${START}\n${report.replaceAll("sandbox:report", "sandbox report").trim()}\n${END}`;
  const start = body.indexOf(START);
  const end = body.indexOf(END, start);
  if (start < 0 || end < 0) return [body.trimEnd(), section].filter(Boolean).join("\n\n");
  return body.slice(0, start) + section + body.slice(end + END.length);
}
