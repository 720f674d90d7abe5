import { TRACKER_NAMES, TRACKERS, trackerUrl } from "../../backlog/trackers/registry.js";
import { parseRemote } from "../../backlog/trackers/remote.js";
import { SandboxError, UsageError } from "../../base/errors.js";
import { trackerRef } from "../../config/backlog-tracker.js";
import type { Settings } from "../../config/schema.js";
import { settingsOf } from "../../config/tracker-settings.js";
import { commitOf, tryGit } from "../../git/git.js";
import { listLfsFiles } from "../../git/lfs.js";
import type { Repository } from "../../git/repository.js";
import type { TrackerRef } from "../../wire/spec.js";

export type Remote = { remote: string; tracker: TrackerRef };

/**
 * The named remote, or else `origin`, or else the first on a service that hosts git. Where the remotes are on several,
 * the backlog's comes first, and then the others as the registry lists them.
 */
export async function remoteToPush(repo: Repository, settings: Settings, named: string | undefined): Promise<Remote> {
  // Both as it is written and as `insteadOf` makes it, since either may be the one that names the service.
  const written = (await tryGit(repo, ["config", "--get-regexp", "^remote\\..*\\.url$"])).stdout;
  const rewritten = (await tryGit(repo, ["remote", "--verbose"])).stdout;
  const remotes = [
    ...rewritten.matchAll(/^(\S+)\t(\S+) \(push\)/gm),
    ...written.matchAll(/^remote\.(\S+)\.url (\S+)/gm),
  ];
  const services = TRACKER_NAMES.filter((name) => TRACKERS[name].connectPulls)
    .sort((a, b) => Number(b === settings.tasks) - Number(a === settings.tasks))
    .map((name) => ({ name, url: trackerUrl(name, settingsOf(settings, name).url) }));
  for (const { name, url } of services) {
    const found = remotes.flatMap(([, remote = "", address = ""]) => {
      const repository = parseRemote(TRACKERS[name], url, address);
      return repository ? { remote, tracker: trackerRef(name, url, repository) } : [];
    });
    const chosen = found.find(({ remote }) => remote === (named ?? "origin")) ?? (named === undefined && found[0]);
    if (chosen) return chosen;
  }
  const hosts = services.map(({ url }) => new URL(url).host).join(" or ");
  const keys = services.map(({ name }) => `\`${name}.url\``).join(" or ");
  throw new UsageError(`this repository has no remote ${named === undefined ? "" : `named ${named} `}on ${hosts}`, {
    remedy: `Add one, name your own server in ${keys}, or push the branch with git. \`sandbox report --markdown\` prints the text for a request.`,
  });
}

/** The current branch, if the remote has it. */
export async function pushedBranch(repository: Repository, remote: string, own: string): Promise<string | undefined> {
  const { branch } = repository;
  if (!branch || branch === own || branch.startsWith("sandbox/")) return undefined;
  return (await commitOf(repository, `refs/remotes/${remote}/${branch}`)) && branch;
}

export async function checkBranchName(repo: Repository, branch: string): Promise<void> {
  if ((await tryGit(repo, ["check-ref-format", `refs/heads/${branch}`])).code === 0) return;
  throw new UsageError(`${JSON.stringify(branch)} cannot be a branch's name`);
}

/** Pushes one commit to one branch, with the user's own git credentials, and never by force. */
export async function pushCommit(repo: Repository, remote: string, commit: string, branch: string): Promise<void> {
  // No hook runs, so neither does the one of Git LFS.
  if ((await listLfsFiles(repo, commit)).length > 0) {
    const { code, stderr } = await tryGit(repo, ["lfs", "push", "--", remote, commit]);
    if (code !== 0) throw new SandboxError("cannot push the Git LFS files", { detail: stderr });
  }
  const only = ["--no-follow-tags", "--recurse-submodules=no", "--porcelain"];
  const refspec = `${commit}:refs/heads/${branch}`;
  const { code, stdout, stderr } = await tryGit(repo, ["push", ...only, "--", remote, refspec]);
  if (code === 0) return;
  if (stdout.includes("[rejected]")) {
    throw new SandboxError(`${branch} on ${remote} has commits that this work does not, so nothing was pushed`, {
      remedy:
        "Push under another name with --branch. Or merge those into the sandbox's branch, unless a sync has rebuilt it without them.",
    });
  }
  throw new SandboxError(`cannot push to ${remote}`, {
    detail: [stderr, ...(stdout.match(/\[remote rejected\].*/g) ?? [])].join("\n"),
    remedy: `See that \`git push ${remote}\` works with no password to type. Over HTTPS: gh auth setup-git`,
  });
}
