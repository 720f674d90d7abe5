import { createHash } from "node:crypto";
import { join } from "node:path";
import { TRACKERS } from "../backlog/trackers/registry.js";
import type { Repository } from "../git/repository.js";
import { privateFiles } from "../git/sent-files.js";
import { agentVersions } from "../image/versions.js";
import { parseTasks } from "./backlog-tracker.js";
import type { Config } from "./load.js";
import { locateFile, readLocated } from "./paths.js";
import { providersToApprove } from "./provider.js";
import type { Settings } from "./schema.js";
import { trackersToApprove } from "./tracker-settings.js";
import { webhooksToApprove } from "./walls/notify.js";
import { wallsToApprove } from "./walls/schema.js";

const MAX_CA_BYTES = 4 * 2 ** 20;

/** A file that goes into the sandbox at the project's word. `shown` is its own path, or its folder of tickets. */
export type RequestedFile = { real: string; shown: string };

/** A line for each thing that the project adds, to what the user's own file has, and that reaches past the walls. */
export async function linesToApprove(
  repository: Repository,
  { user, project }: Config,
  requested: RequestedFile[],
  env: NodeJS.ProcessEnv,
  /** Whoever names a layer's folder, what is in it is the project's. */
  buildSteps: string[],
): Promise<string[]> {
  const own = new Set(settingsToApprove(user));
  const paths = requested.map(({ real }) => real);
  const hidden = new Set(await privateFiles(repository, paths, env));
  const lines = [
    ...settingsToApprove(project).filter((line) => !own.has(line)),
    ...buildSteps,
    ...(await caFiles(repository, project)).map(({ line }) => line),
    ...requested.flatMap(({ real, shown }) =>
      hidden.has(real) ? `send ${JSON.stringify(shown)}, which git does not track, into the sandbox` : [],
    ),
  ];
  return [...new Set(lines.map(visible))];
}

function settingsToApprove(settings: Settings): string[] {
  const { network, packages = [], runtime } = settings;
  const tasks = parseTasks(settings.tasks);
  const lines = [
    ...wallsToApprove({ ...settings, network: { ...network, ca: [] } }),
    ...trackersToApprove(settings),
    ...webhooksToApprove(settings.notify),
    ...providersToApprove(settings),
    ...packages.map((name) => `install the Debian package ${name} in the image`),
    settings.image?.repository &&
      `run the images in ${settings.image.repository}, and push there; the proxy's image is given your credentials`,
    settings.limits?.extraUsage && "pay for extra usage when your Claude subscription's limit is reached",
    // Node and the package managers need no approval, since the project's own files pin them too.
    ...agentVersions(settings.versions).map(({ program, release }) => `install ${program} ${release} in the image`),
    runtime && `run the agent's container with the runtime ${runtime}`,
    tasks.from === "tracker" &&
      `take tasks from ${TRACKERS[tasks.name].title} issues, and comment on and close them, with your ${TRACKERS[tasks.name].title} token`,
  ];
  return lines.filter((line) => typeof line === "string");
}

/** The project's CA files. A line holds a hash, so that other certificates under the same name are asked about. */
export function caFiles(repository: Repository, { network }: Settings): Promise<{ path: string; line: string }[]> {
  return Promise.all(
    (network?.ca ?? []).map(async (given) => {
      const file = await locateFile(repository, given, "network.ca");
      const hash = createHash("sha256").update(await readLocated(repository, file, MAX_CA_BYTES));
      const line = `trust the certificates in ${JSON.stringify(file.real)} (SHA-256 ${hash.digest("hex").slice(0, 32)})`;
      return { path: join(repository.root, file.real), line: visible(line) };
    }),
  );
}

/** So that a line cannot hide or reorder a part of itself on the terminal. */
function visible(line: string): string {
  return line.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`);
}
