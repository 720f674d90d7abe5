import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { duration, list } from "../../../../base/format.js";
import { together } from "../../../../base/together.js";
import type { Condition, Service, ServicePhase, ServiceState } from "../../../../wire/services.js";
import { clock } from "../../clock.js";
import type { Context } from "../../member/context.js";
import { showingProgress } from "../progress.js";
import { SetupError } from "../steps.js";
import { writeServiceFiles } from "./files.js";
import { forwardPorts } from "./forward.js";
import { type Answer, askSupervisor, type Request } from "./supervisor.js";

const POLL_MS = 100;
/** The engine may be starting the service's container again. */
const UNREACHABLE_MS = 30_000;
const STATUS_MS = 3_000;

const UP: ServicePhase[] = ["ready", "completed"];
const FULFILLED_BY: Record<Condition, ServicePhase[]> = {
  service_started: ["listening", ...UP],
  service_healthy: UP,
  service_completed_successfully: ["completed"],
};

/** A service that has run before does not start on the data that it left. */
export class RuinedService extends SetupError {}

/** The services of this member's last setup, and how often each had been restarted when it was last asked. */
let known: Service[] = [];
const restartsSeen = new Map<string, number>();

/** Ends the services, and has their next start begin from the image's own files. */
export async function resetServices({ spec, signal }: Context): Promise<void> {
  await together(...(spec.services ?? []).map((service) => ask(service, "reset", signal)));
}

/** Returns once every service is ready, and says whether any had to be started or has been restarted. */
export async function startServices(context: Context): Promise<boolean> {
  const { spec, log, signal } = context;
  const services = spec.services ?? [];
  known = services;
  const answers = await together(...services.map((service) => ask(service, "status", signal)));
  const restarted = answers.filter(({ name, state, restarts, hasData }) => {
    const hasLostSupervisor = state === "idle" && hasData && restartsSeen.has(name);
    return hasLostSupervisor || restarts > (restartsSeen.get(name) ?? 0);
  });
  for (const { name, restarts } of answers) restartsSeen.set(name, restarts);
  for (const { name } of restarted) log.notice("warning", `the service ${name} died, and was started again`);
  const due = services.filter((_, index) => !UP.includes(answers[index]?.state ?? "idle"));

  for (const service of services) await forwardPorts(service);
  if (due.length === 0) return restarted.length > 0;
  const [step, started] = [`services (${list(due.map(({ name }) => name))})`, clock.awake()];
  log.append({ type: "setup.started", step });
  const [outcome] = await Promise.allSettled([showingProgress(log, step, () => startInOrder(services, due, signal))]);
  log.append({
    type: "setup.finished",
    step,
    ok: outcome.status === "fulfilled",
    ms: Math.round(clock.awake() - started),
  });
  if (outcome.status === "rejected") throw outcome.reason;
  return true;
}

/** Each starts as soon as those that it depends on allow. The first failure ends all waiting. */
async function startInOrder(all: Service[], due: Service[], outer: AbortSignal): Promise<void> {
  const failure = new AbortController();
  const signal = AbortSignal.any([outer, failure.signal]);
  setMaxListeners(0, signal);
  const launches = new Map<string, Promise<void>>();
  const launch = async (service: Service) => {
    for (const other of all) {
      const condition = service.dependsOn[other.name];
      if (!Object.hasOwn(service.dependsOn, other.name) || !condition) continue;
      await launches.get(other.name);
      await waitFor(other, FULFILLED_BY[condition], signal);
    }
    await writeServiceFiles(service);
    await ask(service, "start", signal);
  };
  // The list has each service after those that it depends on.
  for (const service of due) launches.set(service.name, launch(service));
  const finish = async (service: Service) => {
    await launches.get(service.name);
    await waitFor(service, UP, signal);
  };
  await Promise.all(due.map((service) => finish(service).catch((error: unknown) => failure.abort(error))));
  signal.throwIfAborted();
}

async function waitFor(service: Service, wanted: ServicePhase[], signal: AbortSignal): Promise<void> {
  const deadline = clock.awake() + service.patience;
  for (;;) {
    const { state, hasData, cause, output: detail } = await ask(service, "status", signal);
    if (wanted.includes(state)) return;
    const fail = (what: string, remedy?: string) =>
      new (hasData ? RuinedService : SetupError)(`the service ${service.name} ${what}`, { detail, remedy });
    if (state === "failed") throw fail(`failed to start: ${cause}`);
    if (state === "idle") throw fail("lost its container while it was starting", "It may have run out of memory.");
    if (clock.awake() > deadline) {
      const isJob = wanted.length === 1;
      const unmet = isJob ? "has not ended" : "has not passed its health check";
      const what = state === "starting" ? "listens on none of its ports" : unmet;
      throw fail(
        `${what} after ${duration(service.patience)}`,
        "If it needs longer, raise its healthcheck.start_period.",
      );
    }
    await sleep(POLL_MS, undefined, { signal });
  }
}

async function ask(service: Service, request: Request, signal: AbortSignal): Promise<Answer> {
  const deadline = clock.awake() + UNREACHABLE_MS;
  for (;;) {
    const answer = await askSupervisor(service, request, service.patience, signal);
    signal.throwIfAborted();
    if (answer.state !== "unreachable") return answer;
    if (clock.awake() > deadline) {
      throw new SetupError(`the container of the service ${service.name} does not answer`, {
        remedy: "If it was stopped or removed, sandbox up brings it back.",
      });
    }
    await sleep(POLL_MS, undefined, { signal });
  }
}

/** For `status`. It is empty until this runner has run setup. */
export async function serviceStates(): Promise<ServiceState[]> {
  const answers = await Promise.all(known.map((service) => askSupervisor(service, "status", STATUS_MS)));
  return answers.map(({ name, state, restarts }) => ({ name, state, restarts }));
}
