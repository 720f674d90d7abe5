import type { Progress } from "../../base/progress.js";
import type { FoundExtensions } from "../../config/extensions.js";
import { replacedSteps } from "../../config/services/built-in.js";
import type { EngineFacts } from "../../engines/engine.js";
import { shareOut, sizeResources } from "../../engines/resources.js";
import type { ProxySpec, SandboxSpec } from "../../engines/spec.js";
import type { CredentialTest } from "../../wire/credential-test.js";
import type { Member } from "../../wire/members.js";
import type { AgentEnvironment, RunSpec } from "../../wire/spec.js";
import type { Project } from "../load/project.js";
import { bypassingProxy, layerVariables, planServiceContainers, planServices } from "./services.js";
import { planWork } from "./work.js";

/** All that a sandbox and its next run will be. It is plain JSON data, and holds no credential. */
export type Plan = {
  /** With --mount, the tree is added once it has been claimed. */
  sandbox: SandboxSpec;
  mount: boolean;
  withChanges: boolean;
  /** Its `cas` lack the proxy's, which is made later. */
  environment: AgentEnvironment;
  extensions: FoundExtensions;
  credentialTests: CredentialTest[];
  run: PlannedRun;
  notices: Progress[];
};

export type PlannedRun = Omit<RunSpec, "runnerToken" | "notify" | "neighbours" | "members">;

/**
 * A pure function of what was loaded and of what the engine has said about itself. `held` are workers beyond --parallel
 * that have to start too, and so get a share of the limits.
 */
export function makePlan(project: Project, engine: EngineFacts, held: number[] = []): Plan {
  const { repository, name, flags, config, detected, images, walls, workers, services, appHosts } = project;
  const run = planRun(project);
  const notices = [...project.notices];
  const otherWorkers = [...Array.from({ length: workers.parallel - 1 }, (_, index) => index + 2), ...held];
  const wanted = { resources: config.resources ?? {}, runtime: config.runtime, workers: otherWorkers.length + 1 };
  const emit = (notice: Progress) => notices.push(notice);
  const whole = sizeResources(wanted, engine, emit);
  const limits = shareOut(whole, wanted.workers, emit);
  const members: Member[] = workers.hasChecker ? [...otherWorkers, "checker"] : [];
  return {
    sandbox: {
      identity: { repository: repository.id, name },
      projectPath: repository.root,
      agent: {
        image: images.agent.tag,
        repository: config.image?.repository,
        limits,
        loopbackHosts: [...new Set([...detected.localHosts, ...appHosts])],
      },
      members,
      memory: whole.memory,
      proxy: planProxy(project),
      services: planServiceContainers(services),
    },
    mount: flags.mount === true,
    withChanges: flags.withChanges === true,
    environment: {
      env: {
        TZ: project.timeZone,
        ...layerVariables(images.agent.env, services),
        ...config.env,
        ...bypassingProxy(walls.agentEnv, services, appHosts),
      },
      cas: walls.cas,
      gitConfig: [...project.gitConfig, ...walls.gitConfig],
    },
    extensions: project.extensions,
    credentialTests: walls.credentialTests,
    run,
    notices,
  };
}

/** The part of a plan that needs no engine, which is what a dry run shows. */
export function planRun(project: Project): PlannedRun {
  const { config, images, walls, carry, job, services } = project;
  const replaced = replacedSteps(services);
  return {
    steps: images.agent.steps.filter(({ name }) => !replaced.includes(name)),
    services: planServices(services),
    cacheKey: JSON.stringify([images.agent.tag, config.env, walls.npmRegistry]),
    setup: config.setup ?? [],
    carry,
    work: planWork(project),
    access: job.kind === "loop" ? job.access : undefined,
  };
}

/** The part of a plan that can be applied while a run is going on. */
export function planProxy({ config, images, walls }: Project): ProxySpec {
  return {
    image: images.proxy.tag,
    repository: config.image?.repository,
    uplink: walls.uplink,
    reachesEngineHost: walls.reachesEngineHost,
  };
}
