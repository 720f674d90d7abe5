import type { Connection } from "../connection.js";
import { unlessRefused } from "../failures.js";
import { type Claim, describeClaim, issueOfLabel, labelName, readClaim } from "./format.js";
import { type ClaimRecords, freshClaim, hasLapsed, TAKEOVER_MS } from "./records.js";

const CREATE_TRIES = 10;
export const CLAIM_COLOUR = "c5def5";

type Label = { name: string; description?: string | null | undefined };

/** A repository's labels. A write is one try, and does no harm if it happens twice. A missing label gives status 404. */
export interface LabelApi {
  /** The statuses by which `create` refuses a name that is taken. */
  taken: number[];
  list(): Promise<Label[]>;
  read(name: string): Promise<Label>;
  create(name: string, description: string): Promise<unknown>;
  describe(name: string, description: string): Promise<unknown>;
  delete(name: string): Promise<unknown>;
  attach(issue: string, name: string): Promise<unknown>;
}

/**
 * Claims as labels. The tracker lets only one of several create a label of a given name, and that settles each race.
 * Putting a label on an issue would not: it succeeds for all who try.
 */
export class ClaimLabels implements ClaimRecords {
  constructor(
    private readonly connection: Connection,
    private readonly labels: LabelApi,
    readonly holder: string,
  ) {}

  async list(): Promise<Map<string, Claim | undefined>> {
    const claims = new Map<string, Claim | undefined>();
    for (const { name, description } of await this.labels.list()) {
      const issue = issueOfLabel(name);
      if (issue) claims.set(issue, readClaim(description));
    }
    return claims;
  }

  async hold(issue: string, state: Claim["state"], yields?: (claim: Claim) => boolean): Promise<Claim | undefined> {
    const name = labelName(issue);
    const now = () => this.connection.now();
    const ours = () => freshClaim(this.holder, state, now());
    const stands = (claim?: Claim) =>
      claim && claim.holder !== this.holder && !hasLapsed(claim, now()) && !yields?.(claim) ? claim : undefined;

    const found = (await this.read(name)) ?? (await this.create(name, ours()));
    if (!found) return undefined;
    if (stands(found.claim)) return found.claim;
    const isSafe = found.claim?.holder === this.holder && !hasLapsed(found.claim, now() + TAKEOVER_MS);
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

  async show(issue: string): Promise<void> {
    await this.connection.tryWrite([400, 403, 404, 410, 422], () => this.labels.attach(issue, labelName(issue)));
  }

  async release(issue: string): Promise<void> {
    if ((await this.read(labelName(issue)))?.claim?.holder === this.holder) await this.discard(issue);
  }

  /** The label leaves its issue too. */
  discard(issue: string): Promise<void> {
    return this.delete(labelName(issue));
  }

  private async acquireLock(name: string): Promise<Claim | undefined> {
    const lock = (): Claim => ({ state: "working", holder: this.holder, until: this.connection.now() + TAKEOVER_MS });
    const other = await this.create(name, lock());
    if (!other || other.claim?.holder === this.holder) return undefined;
    if (!hasLapsed(other.claim, this.connection.now())) return other.claim;
    await this.delete(name);
    const quicker = (await this.create(name, lock()))?.claim;
    return quicker?.holder === this.holder ? undefined : quicker;
  }

  private async read(name: string): Promise<{ claim: Claim | undefined } | undefined> {
    const label = await unlessRefused([404], this.labels.read(name));
    return label && { claim: readClaim(label.description) };
  }

  /** Returns the label that already has this name, if any. After a lost response, that is our own. */
  private async create(name: string, claim: Claim): Promise<{ claim: Claim | undefined } | undefined> {
    for (let tries = 1; ; tries++) {
      // A takeover's label comes and goes for as long as others race. A refusal that lasts has another cause.
      const expected = tries < CREATE_TRIES ? this.labels.taken : [];
      if (await this.connection.tryWrite(expected, () => this.labels.create(name, describeClaim(claim))))
        return undefined;
      const found = await this.read(name);
      if (found) return found;
    }
  }

  private async rewrite(name: string, claim: Claim): Promise<Claim | undefined> {
    if (await this.connection.tryWrite([404], () => this.labels.describe(name, describeClaim(claim)))) return undefined;
    const quicker = (await this.create(name, claim))?.claim;
    return quicker?.holder === this.holder ? undefined : quicker;
  }

  private async delete(name: string): Promise<void> {
    await this.connection.tryWrite([404], () => this.labels.delete(name));
  }
}
