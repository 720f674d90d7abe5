import { unlessRefused } from "../failures.js";
import type { Comment, IssueApi } from "../issue-api.js";
import { type Claim, claimComment, readClaimComment } from "./format.js";
import { type ClaimRecords, freshClaim, hasLapsed, TAKEOVER_MS } from "./records.js";

/** A write is one try, and does no harm if it happens twice. A missing issue or comment gives status 404. */
export interface CommentApi extends Pick<IssueApi, "connection" | "comments" | "addComment"> {
  /** By issue, the comments that may be claims, oldest first. A search may lag behind the latest writes. */
  findClaims(): Promise<Map<string, Comment[]>>;
  editComment(issue: string, comment: string, text: string): Promise<unknown>;
  deleteComment(issue: string, comment: string): Promise<unknown>;
}

type Posted = Claim & { comment: string };

/**
 * Claims as comments, for a tracker that has no write of which only one can succeed. Each sandbox posts its claim and
 * reads the comments again, and the oldest live claim wins. That is not atomic: two can win if the tracker shows each
 * its own comment before the other's.
 */
export class ClaimComments implements ClaimRecords {
  /** The issues on which a claim was seen, which the search may not find yet. */
  private readonly seen = new Set<string>();

  constructor(
    private readonly api: CommentApi,
    readonly holder: string,
  ) {}

  async list(): Promise<Map<string, Claim>> {
    const found = await this.api.findClaims();
    const claims = new Map<string, Claim>();
    for (const issue of new Set([...found.keys(), ...this.seen])) {
      const comments = found.get(issue);
      const posted = comments ? await claimsAmong(comments) : await this.read(issue);
      const live = posted.filter((claim) => !hasLapsed(claim, this.now()));
      // A blocked claim stays if the sandbox that retries the task may not delete it.
      const claim = live.find(({ state }) => state !== "blocked") ?? live.at(-1) ?? posted[0];
      if (claim) claims.set(issue, claim);
    }
    return claims;
  }

  async hold(issue: string, state: Claim["state"], yields?: (claim: Claim) => boolean): Promise<Claim | undefined> {
    const text = () => claimComment(freshClaim(this.holder, state, this.now()));
    // One of ours that is about to lapse has lost its place, and a new one joins the queue at its end.
    const isSafe = (claim: Claim) => claim.holder === this.holder && !hasLapsed(claim, this.now() + TAKEOVER_MS);
    const stands = (claim: Claim) => claim.holder !== this.holder && !hasLapsed(claim, this.now()) && !yields?.(claim);
    const winnerOf = (claims: Posted[]) => claims.find((claim) => isSafe(claim) || stands(claim));

    let claims = await this.read(issue);
    const earlier = winnerOf(claims);
    const renewal = earlier && isSafe(earlier) && (() => this.api.editComment(issue, earlier.comment, text()));
    if (!earlier || (renewal && !(await this.api.connection.tryWrite([404], renewal)))) {
      const isPosted = async () => (await this.read(issue)).some(isSafe);
      await unlessRefused(
        [404],
        this.api.connection.write(() => this.api.addComment(issue, text()), isPosted),
      );
      claims = await this.read(issue);
    }
    const winner = winnerOf(claims);
    const hasLost = winner !== undefined && winner.holder !== this.holder;
    // A rival that lost deletes its own comment.
    const isStale = (claim: Posted) => (hasLost ? claim.holder === this.holder : claim !== winner && !stands(claim));
    await this.delete(issue, claims.filter(isStale));
    return hasLost ? winner : undefined;
  }

  async release(issue: string): Promise<void> {
    const own = (await this.read(issue)).filter(({ holder }) => holder === this.holder);
    await this.delete(issue, own);
  }

  async discard(issue: string): Promise<void> {
    await this.delete(issue, await this.read(issue));
  }

  private async read(issue: string): Promise<Posted[]> {
    const claims = await claimsAmong((await unlessRefused([404], this.api.comments(issue))) ?? []);
    if (claims.length > 0) this.seen.add(issue);
    else this.seen.delete(issue);
    return claims;
  }

  /** A comment of another account may not be ours to delete. */
  private async delete(issue: string, claims: Posted[]): Promise<void> {
    for (const { comment, holder } of claims) {
      const tolerated = holder === this.holder ? [404] : [400, 403, 404];
      await this.api.connection.tryWrite(tolerated, () => this.api.deleteComment(issue, comment));
    }
  }

  private now(): number {
    return this.api.connection.now();
  }
}

/** An outsider can copy a claim, and must not be able to hold a task by it. */
async function claimsAmong(comments: Comment[]): Promise<Posted[]> {
  const claims = [];
  for (const comment of comments) {
    const claim = readClaimComment(comment.text);
    if (claim && (await comment.isTrusted())) claims.push({ ...claim, comment: comment.id });
  }
  return claims;
}
