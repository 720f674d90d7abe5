import * as z from "zod";
import { UsageError } from "../../base/errors.js";
import { list } from "../../base/format.js";
import type { Progress } from "../../base/progress.js";
import type { Repository } from "../../git/repository.js";
import { MOST_SERVICES } from "../../wire/services.js";
import type { Definition } from "./definition.js";
import { type Mount, mountsOf, readMounts, sharedVolumes } from "./mounts.js";
import { appHostsOf, hostsOf, refuseName } from "./names.js";
import { assignPorts, portsOf } from "./ports.js";
import { commandSchema, environmentOf, healthOf, imageOf } from "./process.js";
import { openServices } from "./project.js";
import { ignoredKeys, refuseHostAccess } from "./refusals.js";
import type { ServicesConfig } from "./schema.js";
import type { Selection } from "./select.js";
import type { Environment } from "./variables.js";

/** A service with its variables filled in and its files read. */
export type ProjectService = Awaited<ReturnType<typeof readServices>>["services"][number];

/** Reads the services that `services` asks for. Nothing is run, and no value leaves this machine before `toApprove` is. */
export async function readServices(repository: Repository, config: ServicesConfig, environment: Environment) {
  const { project, variables, app, select } = await openServices(repository, config, environment);
  const selection = select();
  const definitions = [...selection.chosen.keys()];
  if (definitions.length > MOST_SERVICES) {
    throw new UsageError(`there are more than ${MOST_SERVICES} services`, {
      remedy: "Choose some with services.only.",
    });
  }
  const read = [];
  for (const definition of definitions) {
    refuseName(definition);
    refuseHostAccess(definition);
    const mounts = mountsOf(definition, repository, project, variables);
    read.push({ definition, ...(await readService(repository, definition, mounts, environment.shell)) });
  }
  const forwardsOf = assignPorts(definitions.map((each) => ({ name: each.name, ports: portsOf(each, "ports") })));
  const namesOf = hostsOf(definitions);
  const services = read.map(({ definition, service }) => ({
    ...service,
    ...namesOf(definition),
    forwards: forwardsOf(service.name),
    dependsOn: selection.chosen.get(definition) ?? {},
  }));
  const origins = definitions.flatMap(({ usage }) => [...usage.origins]);
  const taken = services.flatMap(({ hosts }) => hosts);
  return {
    services,
    appHosts: services.length > 0 ? appHostsOf(app, taken) : [],
    toApprove: [
      ...services.map(({ name, image }) => `run the image ${image} as the service ${name}`),
      ...definitions.flatMap(({ name, usage }) =>
        [...usage.origins].map((origin) => `give ${origin} to the service ${name}, where the agent can read it`),
      ),
    ],
    requested: read.flatMap(({ sources }) => sources).map(({ real }) => ({ real, shown: real })),
    /** The env file, and those of its variables that were taken although git does not track it. */
    privateEnv: variables.file && {
      path: variables.file.path,
      names: [...new Set(origins.flatMap((origin) => /^(\S+) of your /.exec(origin)?.[1] ?? []))],
    },
    notices: describe(selection, read, sharedVolumes(definitions, repository)),
  };
}

async function readService(repository: Repository, definition: Definition, mounts: Mount[], shell: NodeJS.ProcessEnv) {
  const image = imageOf(definition);
  const { env, files: envFiles } = await environmentOf(definition, repository);
  const { sources, empty, ...sent } = await readMounts(repository, mounts, shell);
  const ports = [...portsOf(definition, "ports"), ...portsOf(definition, "expose")].map(({ target }) => target);
  const service = {
    name: definition.name,
    image,
    env,
    entrypoint: definition.last("entrypoint", commandSchema),
    command: definition.last("command", commandSchema),
    user: definition.last("user", z.string()) || undefined,
    workdir: definition.last("working_dir", z.string().startsWith("/", "expected an absolute path")),
    ports: [...new Set(ports)],
    ...healthOf(definition),
    ...sent,
  };
  return { service, sources: [...envFiles, ...sources], empty };
}

type Read = { definition: Definition; empty: string[] };

function describe({ passedOver }: Selection, read: Read[], shared: Map<string, string[]>): Progress[] {
  const others = [...passedOver].map(([name, why]) => `${name} (${why})`);
  const warnings = read.flatMap(({ definition: service, empty }) => {
    const [ignored, unset, withheld] = [ignoredKeys(service), [...service.usage.unset], [...service.usage.withheld]];
    return [
      ignored.length > 0 && `the service ${service.name} runs without its ${list(ignored)}`,
      ...empty.map(
        (path) =>
          `the service ${service.name} gets an empty folder for ${path}, which is missing, empty or ignored by git`,
      ),
      withheld.length > 0 &&
        `the service ${service.name} runs without ${list(withheld)}, as the agent could read a credential there`,
      unset.length > 0 &&
        `the service ${service.name} uses variables that are not set, and so are empty: ${list(unset)}`,
    ];
  });
  for (const [volume, users] of shared) {
    warnings.push(`the services ${list(users)} do not share the volume ${volume} here: each gets one of its own`);
  }
  const notice = (type: "info" | "warning", text: string | false): Progress[] =>
    text ? [{ type, text: text.replace(/\p{C}/gu, "?") }] : [];
  return [
    ...notice("info", others.length > 0 && `services passed over: ${list(others)}`),
    ...warnings.flatMap((text) => notice("warning", text)),
  ];
}
