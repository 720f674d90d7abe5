import { siteOf, TRACKERS } from "../../backlog/trackers/registry.js";
import { UsageError } from "../../base/errors.js";
import { count } from "../../base/format.js";
import type { Progress } from "../../base/progress.js";
import type { Config } from "../../config/load.js";
import { git } from "../../git/git.js";
import { branchOf } from "../../git/names.js";
import type { PullSpec, PullTarget } from "../../wire/pull-request.js";
import type { RunAccess } from "../../wire/spec.js";
import { pushedBranch, remoteToPush } from "../ship/push.js";
import { filesThatRun } from "../ship/risky/changes.js";
import type { UpRequest } from "./request.js";

const DEFAULT_ROUNDS = 5;
const WITHOUT = "To go on without a pull request, give --no-pr.";

export type LoadedPull = { spec: PullSpec; notices: Progress[] };

/** What `--pr` is to do in a new run. It chooses the remote and the base as `sandbox pr` does. */
export async function loadPull(request: UpRequest, config: Config): Promise<LoadedPull | undefined> {
  const { repository, name, flags, job } = request;
  if (!flags.pr || job !== "loop") return undefined;
  if (flags.mount) {
    throw new UsageError("--pr needs a branch of the sandbox's own, and with --mount the commits go to yours", {
      remedy: `Push that yourself, or use a sandbox with a clone. ${WITHOUT}`,
    });
  }
  const { remote, site } = await githubRemote(request, config);
  const branch = branchOf(name);
  const base = config.pr?.base ?? (await pushedBranch(repository, remote, branch));
  const place = `${new URL(site.url).host}/${site.repository}`;
  const notices: Progress[] = [
    { type: "info", text: `pull request: ${branch} into ${base ?? "the default branch"} of ${place}` },
    ...(await ownWorkWarnings(request, remote)),
  ];
  const rounds = config.pr?.rounds ?? DEFAULT_ROUNDS;
  return { spec: { site, branch, name, base, rounds, filesThatRun: filesThatRun() }, notices };
}

/** Where a run that is going on pushes. The token goes there only while the project still names that repository. */
export async function runningPull(
  request: UpRequest,
  config: Config,
  { pull }: RunAccess,
): Promise<PullTarget | undefined> {
  if (!pull) return undefined;
  const { site } = await githubRemote(request, config);
  if (site.url === pull.site.url && site.repository === pull.site.repository) return pull;
  throw new UsageError(`the run pushes to ${pull.site.repository}, which is no longer this project's repository`);
}

async function githubRemote({ repository }: UpRequest, config: Config) {
  const { remote, tracker } = await remoteToPush(repository, config, config.pr?.remote).catch((error: unknown) => {
    if (!(error instanceof UsageError)) throw error;
    throw new UsageError(`--pr needs a remote on GitHub, and ${error.message}`, {
      remedy: `Add one, or name your Enterprise Server in \`github.url\`. ${WITHOUT}`,
    });
  });
  if (tracker.from === "github") return { remote, site: siteOf(tracker) };
  throw new UsageError(`--pr works only with GitHub, and ${remote} is on ${TRACKERS[tracker.from].title}`, {
    remedy: `${WITHOUT} Once there is work, \`sandbox pr\` opens a merge request.`,
  });
}

/** The sandbox's branch rests on the user's commits, so a push publishes those too. */
async function ownWorkWarnings({ repository, flags }: UpRequest, remote: string): Promise<Progress[]> {
  const own = Number(await git(repository, ["rev-list", "--count", "HEAD", "--not", `--remotes=${remote}`, "--"]));
  const texts = [
    ...(own > 0 ? [`--pr also pushes ${count(own, "commit")} of yours that ${remote} lacks`] : []),
    ...(flags.withChanges ? ["--pr also pushes your uncommitted changes, which --with-changes makes a commit"] : []),
  ];
  return texts.map((text) => ({ type: "warning", text }));
}
