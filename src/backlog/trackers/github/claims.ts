import * as z from "zod";
import { Refused } from "./answer.js";
import type { RepositoryApi } from "./api.js";
import { describeClaim, issueOfLabel, type LabelClaim, labelName, readClaim } from "./claim-label.js";
import { isStillOpen } from "./list.js";
import type { Call } from "./transport.js";

/** How long a claim holds once its runner has fallen silent. */
export const LAPSE_MS = 15 * 60_000;
const TAKEOVER_MS = 3 * 60_000;
const CREATE_TRIES = 10;
const COLOUR = "c5def5";

const labelSchema = z.object({ name: z.string(), description: z.string().nullish() });

/**
 * One sandbox's dealings with the claims in a repository. GitHub lets only one of several create a label of a given
 * name, and that settles each race. Putting a label on an issue would not: it succeeds for all who try.
 */
export class ClaimLabels {
  constructor(
    private readonly api: RepositoryApi,
    readonly holder: string,
  ) {}

  /** By issue. One that cannot be read is there with no claim. */
  async list(): Promise<Map<string, LabelClaim | undefined>> {
    const claims = new Map<string, LabelClaim | undefined>();
    for (const { name, description } of await this.api.getAll("/labels", {}, labelSchema)) {
      const issue = issueOfLabel(name);
      if (issue) claims.set(issue, readClaim(description));
    }
    return claims;
  }

  hasLapsed(claim: LabelClaim | undefined): boolean {
    return !claim || (claim.until ?? Infinity) <= this.api.now();
  }

  /** Makes or renews the claim. Gives the other's claim, where one holds that `yields` does not give up. */
  async hold(
    issue: string,
    state: LabelClaim["state"],
    yields: (claim: LabelClaim) => boolean = () => false,
  ): Promise<LabelClaim | undefined> {
    const name = labelName(issue);
    const ours = () => this.claim(state, state === "done" ? undefined : LAPSE_MS);
    const stands = (claim?: LabelClaim) =>
      claim && claim.holder !== this.holder && !this.hasLapsed(claim) && !yields(claim) ? claim : undefined;

    const found = (await this.read(name)) ?? (await this.create(name, ours()));
    if (!found) return undefined;
    if (stands(found.claim)) return found.claim;
    // Close to its end, another may be taking it over before the renewal arrives.
    const isSafe =
      found.claim?.holder === this.holder && (found.claim.until ?? Infinity) > this.api.now() + TAKEOVER_MS;
    if (isSafe) return this.rewrite(name, ours());

    // Changing a label succeeds for all who try, so they take turns by a second one.
    const turn = `${name}-takeover`;
    const ahead = await this.takeTurn(turn);
    if (ahead) return ahead;
    try {
      return stands((await this.read(name))?.claim) ?? (await this.rewrite(name, ours()));
    } finally {
      await this.delete(turn);
    }
  }

  /** For people to see. The claim holds without it. */
  async show(issue: string): Promise<void> {
    await this.tolerate([403, 404, 410, 422], {
      method: "POST",
      path: `/issues/${issue}/labels`,
      body: { labels: [labelName(issue)] },
    });
  }

  isOpen(issue: string): Promise<boolean> {
    return isStillOpen(this.api, issue);
  }

  /** Ends the claim, if it is still this sandbox's. */
  async release(issue: string): Promise<void> {
    if ((await this.read(labelName(issue)))?.claim?.holder === this.holder) await this.discard(issue);
  }

  async releaseAll(): Promise<void> {
    for (const [issue, claim] of await this.list()) if (claim?.holder === this.holder) await this.release(issue);
  }

  /** Ends the claim, whoever's it is. The label leaves its issue too. */
  discard(issue: string): Promise<void> {
    return this.delete(labelName(issue));
  }

  private async takeTurn(name: string): Promise<LabelClaim | undefined> {
    const other = await this.create(name, this.claim("working", TAKEOVER_MS));
    if (!other || other.claim?.holder === this.holder) return undefined;
    if (!this.hasLapsed(other.claim)) return other.claim;
    await this.delete(name);
    const quicker = (await this.create(name, this.claim("working", TAKEOVER_MS)))?.claim;
    return quicker?.holder === this.holder ? undefined : quicker;
  }

  private claim(state: LabelClaim["state"], lasts: number | undefined): LabelClaim {
    return { state, holder: this.holder, until: lasts && this.api.now() + lasts };
  }

  private async read(name: string): Promise<{ claim: LabelClaim | undefined } | undefined> {
    try {
      return { claim: readClaim((await this.api.get(`/labels/${name}`, labelSchema)).description) };
    } catch (error) {
      if (error instanceof Refused && error.status === 404) return undefined;
      throw error;
    }
  }

  /** Gives the label that is in the way, if any. That is our own where an answer was lost. */
  private async create(name: string, claim: LabelClaim): Promise<{ claim: LabelClaim | undefined } | undefined> {
    const call: Call = {
      method: "POST",
      path: "/labels",
      body: { name, color: COLOUR, description: describeClaim(claim) },
    };
    for (let tries = 1; ; tries++) {
      // A takeover's label comes and goes for as long as others race. A refusal that lasts has another cause.
      if (await this.tolerate(tries < CREATE_TRIES ? [422] : [], call)) return undefined;
      const found = await this.read(name);
      if (found) return found;
    }
  }

  private async rewrite(name: string, claim: LabelClaim): Promise<LabelClaim | undefined> {
    const call: Call = { method: "PATCH", path: `/labels/${name}`, body: { description: describeClaim(claim) } };
    if (await this.tolerate([404], call)) return undefined;
    const quicker = (await this.create(name, claim))?.claim;
    return quicker?.holder === this.holder ? undefined : quicker;
  }

  private async delete(name: string): Promise<void> {
    await this.tolerate([404], { method: "DELETE", path: `/labels/${name}` });
  }

  private async tolerate(statuses: number[], call: Call): Promise<boolean> {
    try {
      await this.api.repeat(call);
      return true;
    } catch (error) {
      if (error instanceof Refused && statuses.includes(error.status)) return false;
      throw error;
    }
  }
}
