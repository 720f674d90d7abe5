import * as z from "zod";
import { unlessRefused } from "../failures.js";
import type { Call, RepositoryApi } from "./api.js";
import { describeClaim, issueOfLabel, type LabelClaim, labelName, readClaim } from "./label-format.js";
import { isStillOpen } from "./list.js";

/** How long a claim holds once its runner has fallen silent. */
export const LAPSE_MS = 15 * 60_000;
const TAKEOVER_MS = 3 * 60_000;
const CREATE_TRIES = 10;
const COLOUR = "c5def5";

const labelSchema = z.object({ name: z.string(), description: z.string().nullish() });

/**
 * Reads and writes one sandbox's claims in a repository. GitHub lets only one of several create a label of a given
 * name, and that settles each race. Putting a label on an issue would not: it succeeds for all who try.
 */
export class ClaimLabels {
  constructor(
    private readonly api: RepositoryApi,
    readonly holder: string,
  ) {}

  /** The claims by issue. A label whose description cannot be read maps to undefined. */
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

  /** Makes or renews the claim. If another sandbox's claim prevents that, returns it. One that `yields` never does. */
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
    // When a claim is about to lapse, another sandbox may take it over before the renewal arrives.
    const isSafe =
      found.claim?.holder === this.holder && (found.claim.until ?? Infinity) > this.api.now() + TAKEOVER_MS;
    if (isSafe) return this.rewrite(name, ours());

    // Changing a label succeeds for all who try, so a second label serves as a lock.
    const lock = `${name}-takeover`;
    const ahead = await this.acquireLock(lock);
    if (ahead) return ahead;
    try {
      return stands((await this.read(name))?.claim) ?? (await this.rewrite(name, ours()));
    } finally {
      await this.delete(lock);
    }
  }

  /** Puts the label on the issue, for people to see. The claim holds without that. */
  async show(issue: string): Promise<void> {
    await this.tryWrite([403, 404, 410, 422], {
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

  private async acquireLock(name: string): Promise<LabelClaim | undefined> {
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
    const label = await unlessRefused([404], this.api.get(`/labels/${name}`, labelSchema));
    return label && { claim: readClaim(label.description) };
  }

  /** Returns the label that already has this name, if any. After a lost response, that is our own. */
  private async create(name: string, claim: LabelClaim): Promise<{ claim: LabelClaim | undefined } | undefined> {
    const call: Call = {
      method: "POST",
      path: "/labels",
      body: { name, color: COLOUR, description: describeClaim(claim) },
    };
    for (let tries = 1; ; tries++) {
      // A takeover's label comes and goes for as long as others race. A refusal that lasts has another cause.
      if (await this.tryWrite(tries < CREATE_TRIES ? [422] : [], call)) return undefined;
      const found = await this.read(name);
      if (found) return found;
    }
  }

  private async rewrite(name: string, claim: LabelClaim): Promise<LabelClaim | undefined> {
    const call: Call = { method: "PATCH", path: `/labels/${name}`, body: { description: describeClaim(claim) } };
    if (await this.tryWrite([404], call)) return undefined;
    const quicker = (await this.create(name, claim))?.claim;
    return quicker?.holder === this.holder ? undefined : quicker;
  }

  private async delete(name: string): Promise<void> {
    await this.tryWrite([404], { method: "DELETE", path: `/labels/${name}` });
  }

  private async tryWrite(statuses: number[], call: Call): Promise<boolean> {
    return (await unlessRefused(statuses, this.api.repeat(call))) !== undefined;
  }
}
