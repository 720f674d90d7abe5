import { explain } from "../../base/errors.js";
import { together } from "../../base/together.js";
import { mayBeRefusal } from "../../egress/access-log.js";
import { countDenials } from "../../egress/denials.js";
import { git } from "../../git/git.js";
import type { SandboxStatus } from "../api/results.js";
import type { Vitals } from "../api/types.js";
import { knownCommits } from "./import-work.js";
import { readProxyEntries } from "./proxy.js";
import type { Sandbox } from "./sandbox.js";
import { readStatus } from "./status.js";

type Counted = Pick<Vitals, "oomKills" | "unfetched" | "services">;

/** All that `status` shows. A figure that cannot be had is null, and hides nothing else. */
export async function readFullStatus(sandbox: Sandbox): Promise<SandboxStatus & Vitals> {
  const { engine, identity } = sandbox;
  const orNull = <T>(what: string, reading: Promise<T | undefined>) =>
    reading.then(
      (value) => value ?? null,
      (error: unknown) => {
        sandbox.warn(`cannot tell ${what}: ${explain(error)}`);
        return null;
      },
    );
  const reading = readStatus(sandbox);
  const counting = askVitals(sandbox).then(async (live) => live ?? inferVitals(sandbox, await reading));
  const [status, memory, denials, counted] = await Promise.all([
    reading,
    orNull("the memory in use", engine.memory(identity)),
    orNull("what was denied", countDenials(readProxyEntries(sandbox, mayBeRefusal))),
    orNull("what is not fetched", counting),
  ]);
  return {
    ...status,
    memory,
    oomKills: counted?.oomKills ?? null,
    denials: denials?.map(({ host, count }) => ({ host, count })) ?? null,
    unfetched: counted?.unfetched ?? null,
    ...(counted?.services?.length ? { services: counted.services } : {}),
  };
}

/** The kills are those of all members, and the commits those of the branch. */
async function askVitals(sandbox: Sandbox): Promise<Counted | undefined> {
  const { engine, identity, repository, name } = sandbox;
  const [members, have] = await together(engine.members(identity), knownCommits(repository, name));
  const ask = async (member: Sandbox) => (await member.liveRunner())?.ask("vitals", { have });
  const [own, ...others] = await together(ask(sandbox), ...members.map((member) => ask(sandbox.member(member))));
  if (!own) return undefined;
  const services = [own, ...others].flatMap((reply, index) =>
    (reply?.services ?? []).map((service) => ({ ...service, member: members[index - 1] ?? 1 })),
  );
  const oomKills =
    own.oomKills === null ? null : others.reduce((sum, other) => sum + (other?.oomKills ?? 0), own.oomKills);
  return { ...own, oomKills, services };
}

/** A stopped sandbox is not started for this, so only the commits that the journal names are counted. */
async function inferVitals({ engine, identity, repository }: Sandbox, { run }: SandboxStatus): Promise<Counted> {
  const named = run ? [run.good, ...run.tasks.flatMap(({ commits }) => commits.map(({ hash }) => hash))] : [];
  const input = [...new Set(named)].map((hash) => `${hash}\n`).join("");
  const [state, found] = await Promise.all([
    engine.runnerState(identity),
    git(repository, ["cat-file", "--batch-check"], { input }),
  ]);
  return { oomKills: state === "out-of-memory" ? 1 : null, unfetched: found.match(/ missing$/gm)?.length ?? 0 };
}
