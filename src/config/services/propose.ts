import { UsageError } from "../../base/errors.js";
import type { Repository } from "../../git/repository.js";
import { unlessInvalid } from "./definition.js";
import { mountsOf } from "./mounts.js";
import { refuseName } from "./names.js";
import { portsOf } from "./ports.js";
import { imageOf } from "./process.js";
import { openServices } from "./project.js";
import { refuseHostAccess } from "./refusals.js";

/** A value for `services` in sandbox.yaml, and the services that it would run. */
export type Proposal = { config: { from: string | string[]; only?: string[] }; names: string[] };

/** A file for tests comes first, and then the one that Compose itself would take. */
const BY_PREFERENCE = [/[.-](test\w*|ci)\.ya?ml$|^tests?\//, /^compose\.ya?ml$/, /^docker-compose\.ya?ml$/, /^/];
const OVERRIDE = /[.-]override\.ya?ml$/;

/** Finds the first of these Compose files that has services for a sandbox. A broken file has none. */
export async function proposeServices(repository: Repository, files: string[]): Promise<Proposal | undefined> {
  const ordered = new Set(BY_PREFERENCE.flatMap((pattern) => files.filter((file) => pattern.test(file))));
  for (const file of [...ordered].filter((each) => !OVERRIDE.test(each))) {
    const stem = file.replace(/\.ya?ml$/, "");
    const from = [file, ...files.filter((other) => OVERRIDE.test(other) && other.replace(OVERRIDE, "") === stem)];
    const proposal = await proposeFrom(repository, from).catch((error: unknown) => {
      if (!(error instanceof UsageError)) throw error;
    });
    if (proposal) return proposal;
  }
  return undefined;
}

async function proposeFrom(repository: Repository, from: string[]): Promise<Proposal | undefined> {
  const environment = { shell: process.env, stated: {}, credentials: [] };
  const { project, variables, select } = await openServices(repository, { from }, environment);
  const canRun = (name: string) =>
    unlessInvalid(() => {
      for (const service of select([name]).chosen.keys()) {
        imageOf(service);
        portsOf(service, "ports");
        refuseName(service);
        refuseHostAccess(service);
        mountsOf(service, repository, project, variables);
      }
      return true;
    });
  const all = [...select().chosen.keys()].map(({ name }) => name);
  const names = all.filter(canRun);
  if (names.length === 0) return undefined;
  return {
    config: { from: from.length > 1 ? from : from.join(), ...(names.length < all.length && { only: names }) },
    names,
  };
}
