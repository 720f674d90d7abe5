import { realpath } from "node:fs/promises";
import { ifPresent, UsageError } from "../../base/errors.js";
import type { Progress } from "../../base/progress.js";
import { together } from "../../base/together.js";
import { backlogHereWarning } from "../../config/detect/folders.js";
import { detectProject, withDetected } from "../../config/detect/index.js";
import { findExtensions } from "../../config/extensions.js";
import { withFlags } from "../../config/flags.js";
import { type Config, loadConfig } from "../../config/load.js";
import { linesToApprove } from "../../config/trust.js";
import { workspaceGitConfig } from "../../git/git-config.js";
import { headCommit, partialCloneWarning } from "../../git/pack.js";
import type { RunAccess } from "../../wire/spec.js";
import { requireApproval, unapproved } from "../store/approvals.js";
import { readProjectFiles } from "./files.js";
import { loadImages } from "./images.js";
import { loadJob } from "./job.js";
import { needsBacklog, type UpRequest } from "./request.js";
import { fitServices, loadServices } from "./services.js";
import { loadWalls } from "./walls.js";
import { loadWorkers } from "./workers.js";

export type LoadedProject = Awaited<ReturnType<typeof loadProject>>;

/** All that a plan is made from, other than what the engine knows. */
export type Project = Omit<LoadedProject, "secrets">;

/**
 * Does all the reading and asking that a plan needs, without the engine. `running` is what a run that is going on needs
 * of the walls, which they keep whatever the config says by now.
 */
export async function loadProject(request: UpRequest, running?: RunAccess) {
  const { repository, name, flags, env } = request;
  const stated = withFlags(await loadConfig(repository, env), flags, request.interactive);
  await warnOfBacklogHere(request, stated);
  const { services, ...needs } = await loadServices(request, stated);
  const [detected] = await together(detectProject(repository, stated, { ...flags, services }), headCommit(repository));
  // These are both config files, with the flags over them and with what was detected filled in.
  const config = withDetected(stated, detected);
  checkPromptOnly(request, config);
  const [files, { images, ...build }] = await together(
    readProjectFiles(request, config),
    loadImages(repository, config, detected),
  );

  // Up to here only the repository was read. The user's variables and the network wait for their approval.
  const requested = [files, build, needs].flatMap(({ requested }) => requested);
  const lines = await linesToApprove(repository, config, requested, env, [...build.steps, ...needs.toApprove]);
  const pending = await getApproval(request, lines);
  const isApproved = pending.length === 0;
  const [{ walls, secrets }, extensions, zone, gitConfig, partialClone, fitted] = await together(
    loadWalls(request, config, { layerHosts: images.agent.hosts, isApproved, running }),
    findExtensions(env, config.agent?.extensions !== false),
    timeZone(env),
    workspaceGitConfig(repository, env),
    partialCloneWarning(repository),
    fitServices(request, { services, ...needs }, { config, detected, images, carry: files.carry }),
  );
  const job = await loadJob(request, { config, detected, files, images, walls }, isApproved);
  const workers = loadWorkers(request, config, job);

  const overridden = Object.keys(config.env ?? {}).filter((variable) => Object.hasOwn(walls.agentEnv, variable));
  const warnings = [
    ...(partialClone ? [partialClone] : []),
    ...pending.map((line) => `sandbox.yaml needs your approval (or --trust) to ${line}`),
    ...overridden.map((variable) => `env.${variable} is left out: the sandbox sets that variable itself`),
  ].map((text): Progress => ({ type: "warning", text }));
  return {
    ...{ repository, name, flags, config, detected, files, images, walls, job, extensions, gitConfig, secrets },
    workers,
    services,
    appHosts: needs.appHosts,
    /** The files that go in as they are on disk, and any that is written for the services. */
    carry: [...files.carry, ...fitted.carry],
    /** Whether the user wrote the `setup` commands, which may then do anything. */
    hasOwnSetup: Boolean(stated.setup?.length),
    timeZone: zone,
    notices: [...[build, detected, fitted, job, workers, files, walls].flatMap(({ notices }) => notices), ...warnings],
  };
}

/** This is said at once, because loading fails where the repository's root has no backlog. */
async function warnOfBacklogHere({ repository, cwd, job, emit }: UpRequest, { tasks }: Config): Promise<void> {
  const text = needsBacklog(job) && tasks === undefined && (await backlogHereWarning(repository, cwd));
  if (text) emit({ type: "warning", text });
}

function checkPromptOnly({ job }: UpRequest, config: Config): void {
  if (config.tasks !== "none" || !needsBacklog(job)) return;
  if (job === "audit") throw new UsageError("an audit needs a backlog, and `tasks` is none");
  if (config.prompt === undefined) {
    throw new UsageError("`tasks: none` needs a prompt", {
      remedy: "Name its file with --prompt, or `prompt:` in sandbox.yaml.",
    });
  }
}

/** Returns the lines that are still not approved. Only a dry run can go on with any. */
async function getApproval({ repository, flags, mode, approve }: UpRequest, lines: string[]): Promise<string[]> {
  if (mode === "dry-run") return flags.trust ? [] : unapproved(repository, lines);
  await requireApproval(repository, lines, approve);
  return [];
}

/** The user's time zone, as a value for TZ. */
export async function timeZone({ TZ }: NodeJS.ProcessEnv): Promise<string> {
  const given = TZ?.replace(/^:/, "") || "/etc/localtime";
  if (!given.startsWith("/")) return given;
  // The link comes first, because Intl gives old names, such as Asia/Calcutta, which Debian no longer has.
  const linked = /\/zoneinfo[^/]*\/(?:posix\/)?(.+)$/.exec((await ifPresent(realpath(given))) ?? "")?.[1];
  return linked ?? Intl.DateTimeFormat().resolvedOptions().timeZone ?? "UTC";
}
