import { count, dollars, list, oneLine, size } from "../base/format.js";
import type { RunSummary } from "../run/summary.js";
import type { SetupStatus } from "../wire/setup-status.js";
import { describeWait } from "./events.js";
import { clockTime, type Line, line, table } from "./line.js";
import { summaryLines } from "./summary.js";

export type State = "running" | "waiting" | "idle" | "interrupted" | "stopped";

export type Status = {
  name: string;
  state: State;
  branch: string;
  /** In a list of all repositories, `path` is where the sandbox was made. */
  repository: { id: string; path: string | null };
  createdAt: string | null;
  /** Whether each is running. */
  containers: { agent: boolean; proxy: boolean };
  /** The last run. Null before the first. */
  run: RunSummary | null;
  /** Only while a setup step runs. */
  setup?: SetupStatus;
};

/** What only `status` reads. Each is null where it cannot be known. */
export type Vitals = {
  /** In bytes. */
  memory: { used: number; limit: number } | null;
  /** Since the container started. */
  oomKills: number | null;
  denials: { host: string; count: number }[] | null;
  /** The commits that the repository does not have yet. */
  unfetched: number | null;
};

const TASK_WIDTH = 32;
const IN_SETUP = "in setup";

export function statusOf(sandbox: Omit<Status, "state" | "run">, summary: RunSummary | undefined): Status {
  const { name, containers, ...rest } = sandbox;
  if (!summary || summary.state === "finished") {
    return { name, state: containers.agent ? "idle" : "stopped", ...rest, containers, run: summary ?? null };
  }
  // A runner that dies cannot write that down.
  const state = containers.agent ? summary.state : "interrupted";
  return {
    name,
    state,
    ...rest,
    containers,
    run: { ...summary, state, waiting: state === "waiting" ? summary.waiting : null },
  };
}

export function statusLines(status: Status & Partial<Vitals>): Line[] {
  const { name, state, branch, containers, run, setup } = status;
  const lines = [
    line(`${name}: ${setup ? IN_SETUP : state}, branch ${branch}`, "heading"),
    ...vitalLines(name, status),
  ];
  if (setup) lines.push(line(`  setup: ${setup.step}, since ${clockTime(Date.parse(setup.startedAt), true)}`));
  if (containers.agent && !containers.proxy) {
    lines.push(line(`warning: proxy down, so nothing can leave the sandbox. Repair it: sandbox up ${name}`, "warning"));
  }
  if (!run) return setup ? lines : [...lines, line(`No run yet. Start one: sandbox up ${name}`)];
  if (state === "interrupted")
    lines.push(line(`Run ${run.number} was interrupted. Resume it: sandbox up ${name}`, "warning"));
  else if (run.waiting) lines.push(line(`Run ${run.number} is ${describeWait(run.waiting)}`, "warning"));
  else if (state === "running") lines.push(line(`Run ${run.number} is going on. Follow it: sandbox logs ${name} -f`));
  for (const [webhook, why] of Object.entries(run.undelivered ?? {})) {
    lines.push(line(`warning: a notification did not arrive at ${webhook}: ${why}`, "warning"));
  }
  return [...lines, ...summaryLines(name, run)];
}

function vitalLines(name: string, { memory, oomKills, denials, unfetched }: Partial<Vitals>): Line[] {
  const lines: Line[] = [];
  if (memory) lines.push(line(`  memory: ${size(memory.used)} of ${size(memory.limit)}`));
  if (oomKills) {
    lines.push(
      line(`  out of memory: ${count(oomKills, "kill")}. Raise resources.memory, or give Docker more`, "warning"),
    );
  }
  if (denials?.length) {
    const hosts = denials.map(({ host, count }) => `${oneLine(host, 60)} (${count})`);
    lines.push(line(`  denied: ${list(hosts, 3)}. See: sandbox denied ${name}`, "warning"));
  }
  if (unfetched) lines.push(line(`  not fetched yet: ${count(unfetched, "commit")}. Get them: sandbox fetch ${name}`));
  return lines;
}

export function listLines(all: Status[], now: number, withRepository = false): Line[] {
  const head = ["NAME", "BRANCH", "STATE", "TASK", "DONE", "COST", "AGE", "ENDED", "REPOSITORY"];
  const rows = all.map(({ name, state, branch, run, createdAt, repository, setup }) => [
    name,
    branch,
    setup ? IN_SETUP : state,
    oneLine(run?.currentTask ?? "-", TASK_WIDTH),
    run ? `${run.tasks.filter(({ status }) => status === "done").length}/${run.tasks.length}` : "-",
    typeof run?.cost === "number" ? dollars(run.cost) : "-",
    createdAt ? age(now - Date.parse(createdAt)) : "-",
    run?.stopReason ?? "-",
    repository.path ?? repository.id,
  ]);
  return table([head, ...rows].map((row) => (withRepository ? row : row.slice(0, -1)))).map((text, index) =>
    line(text, index === 0 ? "heading" : undefined),
  );
}

/** A remote engine's clock may be ahead. */
function age(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m`;
  return seconds < 48 * 3600 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86_400)}d`;
}
