import { existsSync } from "node:fs";
import { join } from "node:path";
import { TRACKERS } from "../../backlog/trackers/registry.js";
import { UsageError } from "../../base/errors.js";
import { list } from "../../base/format.js";
import type { Progress } from "../../base/progress.js";
import type { Detected } from "../../config/detect/index.js";
import { inline } from "../../config/init.js";
import type { Config } from "../../config/load.js";
import { replacedLayers } from "../../config/services/built-in.js";
import { readServices } from "../../config/services/index.js";
import { laravelEnvFile } from "../../config/services/laravel.js";
import { proposeServices } from "../../config/services/propose.js";
import { gitRecords } from "../../git/git.js";
import type { SentFile } from "../../wire/spec.js";
import { markersFor } from "../compose/markers.js";
import type { Images } from "./images.js";
import type { UpRequest } from "./request.js";

export type LoadedServices = Awaited<ReturnType<typeof readServices>>;

export async function loadServices({ repository, env, mode }: UpRequest, config: Config): Promise<LoadedServices> {
  if (!config.services?.from && !config.services?.add) {
    return { services: [], appHosts: [], toApprove: [], requested: [], privateEnv: undefined, notices: [] };
  }
  if (mode === "export") {
    throw new UsageError("a Compose project that sandbox writes cannot run `services`", {
      remedy: "Use sandbox up, or take `services` out of sandbox.yaml and name a database under `layers`.",
    });
  }
  const others = Object.values(TRACKERS).flatMap(({ otherVariables = [] }) => otherVariables);
  const names = [...Object.keys(markersFor(config, env)), ...others];
  const credentials = names.flatMap((name) => env[name]?.trim() || []);
  return readServices(repository, config.services, { shell: env, stated: config.env ?? {}, credentials });
}

type Loaded = { config: Config; detected: Detected; images: Images; carry: SentFile[] };

/** What the services mean for the rest of the project: the files that it gets for them, and what the user is told. */
export async function fitServices(
  { repository, mode }: UpRequest,
  { services, privateEnv, notices }: LoadedServices,
  { config, detected, images, carry }: Loaded,
): Promise<{ carry: SentFile[]; notices: Progress[] }> {
  if (!config.services) {
    const proposal = mode === "export" ? undefined : await proposeServices(repository, detected.composeFiles);
    if (!proposal) return { carry: [], notices: [] };
    const text = `to run ${list(proposal.names)} as Compose does, add to sandbox.yaml: services: ${inline(proposal.config)}`;
    return { carry: [], notices: [{ type: "info", text }] };
  }
  if (services.length === 0) {
    const text = "`services` names no service that can run in a sandbox";
    return { carry: [], notices: config.services.from ? [...notices, { type: "warning", text }] : [] };
  }

  const hasStep = (name: string) => images.agent.steps.some((step) => step.name === name);
  const isCarried = (file: string) => carry.some(({ path }) => path === file);
  const needsEnvFile =
    hasStep("laravel-env") &&
    existsSync(join(repository.root, "artisan")) &&
    !isCarried(".env") &&
    (await gitRecords(repository, ["ls-files", "-z", "--", ".env"])).length === 0;
  const envFile = needsEnvFile ? await laravelEnvFile(repository, services) : undefined;

  const said: Progress[] = [
    { type: "info", text: `services: ${list(services.map(({ name, image }) => `${name} (${image})`))}` },
    ...replacedLayers(services)
      .filter(hasStep)
      .map(
        (layer): Progress => ({
          type: "info",
          text: `the built-in ${layer} is not started, as a service takes its place`,
        }),
      ),
  ];
  const lacking = privateEnv?.names.filter((name) => !envFile?.settled.includes(name)) ?? [];
  if (privateEnv && lacking.length > 0 && !isCarried(privateEnv.path)) {
    const text = `the services take ${list(lacking)} from your ${privateEnv.path}, which the tests do not get. If they need the same ones, name it under \`carry\`, or set them under \`env\``;
    said.push({ type: "warning", text });
  }
  return { carry: envFile ? [envFile.file] : [], notices: [...said, ...notices] };
}
