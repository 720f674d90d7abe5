import { sha256 } from "../../base/hash.js";
import { replacedLayers } from "../../config/services/built-in.js";
import type { ProjectService } from "../../config/services/index.js";
import { isTopLevelDomain } from "../../egress/host.js";
import type { ServiceSpec } from "../../engines/spec.js";
import { section } from "../../run/prompt.js";
import { describeService, FIRST_CONTROL_PORT, type Service } from "../../wire/services.js";

const JOB_PATIENCE_MS = 10 * 60_000;

/** What the engine makes. Undefined where there are none, so that such a plan is as it was before there were services. */
export function planServiceContainers(services: ProjectService[]): ServiceSpec[] | undefined {
  if (services.length === 0) return undefined;
  return services.map(({ forwards, dependsOn, patience, targets, files, ...service }, index) => ({
    ...service,
    published: forwards.map(({ published }) => published),
    controlPort: FIRST_CONTROL_PORT + index,
    isJob: isJob(service.name, services),
    files: targets,
    filesHash: sha256(JSON.stringify(files)),
  }));
}

/** What the runners are told. It holds none of the services' variables. */
export function planServices(services: ProjectService[]): Service[] | undefined {
  if (services.length === 0) return undefined;
  return services.map(({ name, forwards, dependsOn, patience, files }, index) => ({
    ...{ name, forwards, dependsOn, files },
    controlPort: FIRST_CONTROL_PORT + index,
    patience: isJob(name, services) ? Math.max(patience, JOB_PATIENCE_MS) : patience,
  }));
}

/** Without this, an agent that finds the Compose file tries to start them itself. */
export function servicesSection(services: ProjectService[]): string {
  const lines = services.filter(({ name }) => !isJob(name, services)).map((service) => `- ${describeService(service)}`);
  return section("The project's services, which are running already (there is no Docker here)", lines.join("\n"));
}

function isJob(name: string, services: ProjectService[]): boolean {
  return services.some(({ dependsOn }) => dependsOn[name] === "service_completed_successfully");
}

/** The layers' variables, without the login of a built-in Postgres that a service replaces. Their steps are told which are. */
export function layerVariables(env: Record<string, string>, services: ProjectService[]): Record<string, string> {
  const { PGUSER, PGDATABASE, ...others } = env;
  const replaced = replacedLayers(services);
  if (replaced.length === 0) return env;
  return { ...(replaced.includes("postgres") ? others : env), SANDBOX_REPLACED_LAYERS: replaced.join(" ") };
}

/** The services and the app are reached directly. The new names go first, as curl does not read to the list's end. */
export function bypassingProxy(env: Record<string, string>, services: ProjectService[], appHosts: string[]) {
  // An entry covers all names below it too, so `app` would take every allowed host in .app away from the proxy.
  const hosts = [...services.flatMap(({ hosts }) => hosts), ...appHosts.filter((host) => !isTopLevelDomain(host))];
  if (hosts.length === 0) return env;
  const direct = [...hosts, env.NO_PROXY].join(",");
  return { ...env, NO_PROXY: direct, no_proxy: direct };
}
