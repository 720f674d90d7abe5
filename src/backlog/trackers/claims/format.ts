// A claim on issue 12 is the repository's label sandbox-claim-12, or a comment that starts with sandbox-claim. The
// label's description, or the rest of the comment, says whose it is, and for how long.

export const CLAIM_WORD = "sandbox-claim";
const NAME = /^sandbox-claim-(\d+)(-takeover)?$/i;
const DESCRIPTION = /^v1 (working|blocked|done): ([a-z0-9-]+@[0-9a-f]+)(?: until (\S+))?$/;
const COMMENT = /^sandbox-claim `(v\d[^`]*)`\s*$/;
const LATER_VERSION = /^v(?:[2-9]|[1-9]\d+) /;
// A description holds 100 characters.
const NAME_LENGTH = 50;

/** `holder` is SANDBOX@PLACE. `until` is by the tracker's clock, and a done task's claim has none. */
export type Claim = { state: "working" | "blocked" | "done"; holder: string; until?: number | undefined };

export function holderOf(sandbox: string, place: string): string {
  return `${sandbox.slice(0, NAME_LENGTH)}@${place}`;
}

export function labelName(issue: string): string {
  return `${CLAIM_WORD}-${issue}`;
}

export function isClaimLabel(name: string): boolean {
  return NAME.test(name);
}

export function issueOfLabel(name: string): string | undefined {
  const [, issue, isTakeover] = NAME.exec(name) ?? [];
  return isTakeover ? undefined : issue;
}

export function describeClaim({ state, holder, until }: Claim): string {
  return `v1 ${state}: ${holder}${until === undefined ? "" : ` until ${new Date(until).toISOString().slice(0, 19)}Z`}`;
}

/** Undefined for a label that no runner wrote: whoever may label an issue can make one, but not describe it. */
export function readClaim(description: string | null | undefined): Claim | undefined {
  // Only a release that can read it knows when it lapses.
  if (LATER_VERSION.test(description ?? "")) return { state: "working", holder: "a sandbox of a later release" };
  const [, state, holder = "", until = ""] = DESCRIPTION.exec(description ?? "") ?? [];
  if (state === "done") return { state, holder };
  return state === "working" || state === "blocked" ? { state, holder, until: Date.parse(until) || 0 } : undefined;
}

/** A tracker that rewrites Markdown leaves a code span as it is. */
export function claimComment(claim: Claim): string {
  return `${CLAIM_WORD} \`${describeClaim(claim)}\``;
}

export function isClaimComment(text: string): boolean {
  return COMMENT.test(text);
}

export function readClaimComment(text: string): Claim | undefined {
  return readClaim(COMMENT.exec(text)?.[1]);
}
