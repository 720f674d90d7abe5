import { clockTime, count, dollars, list, oneLine, size } from "../base/format.js";
import type { SandboxStatus } from "../controller/api/results.js";
import type { Vitals } from "../controller/api/types.js";
import { countTasks, type RunSummary } from "../run/summary.js";
import { describeWait } from "./events.js";
import { headedTable, type Line, line } from "./line.js";
import { serviceLines } from "./services.js";
import { summaryLines } from "./summary.js";

const TASK_WIDTH = 32;
const IN_SETUP = "in setup";

export function statusLines(status: SandboxStatus & Partial<Vitals>): Line[] {
  const { name, state, branch, containers, run, setup } = status;
  const lines = [
    line(`${name}: ${setup ? IN_SETUP : state}, branch ${branch}`, "heading"),
    ...vitalLines(name, status),
    ...serviceLines(name, status.services ?? []),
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
  return [...lines, ...(run.stopReason ? [] : workerLines(run)), ...noteLines(run), ...summaryLines(name, run)];
}

function noteLines({ notes = [], unreadNotes = 0 }: RunSummary): Line[] {
  const firstUnread = notes.length - unreadNotes;
  return notes.map((text, index) =>
    line(`  your note${index < firstUnread ? "" : ", still to be read"}: ${oneLine(text, 200)}`),
  );
}

function workerLines({ workers = [], workerCount = 0, tasks }: RunSummary): Line[] {
  return Array.from({ length: workerCount }, (_, index) => {
    const open = workers.find(({ worker }) => worker === index + 1);
    const title = tasks.find(({ id }) => id === open?.task)?.title ?? "";
    const doing = open ? `${open.task}: ${oneLine(title, 80)}${open.isLanding ? " (waits to land)" : ""}` : "idle";
    return line(`  worker ${index + 1}: ${doing}`);
  });
}

function currentTasks({ currentTask, workers = [] }: RunSummary): string {
  return oneLine(currentTask ?? "-", TASK_WIDTH) + (workers.length > 1 ? ` +${workers.length - 1}` : "");
}

function doneOfAll({ tasks }: RunSummary): string {
  const { done, total } = countTasks(tasks);
  return `${done}/${total}`;
}

function vitalLines(name: string, { memory, oomKills, denials, unfetched }: Partial<Vitals>): Line[] {
  const lines: Line[] = [];
  if (memory) lines.push(line(`  memory: ${size(memory.used)} of ${size(memory.limit)}`));
  if (oomKills) {
    lines.push(
      line(`  out of memory: ${count(oomKills, "kill")}. Raise resources.memory, or give the engine more`, "warning"),
    );
  }
  if (denials?.length) {
    const hosts = denials.map(({ host, count }) => `${oneLine(host, 60)} (${count})`);
    lines.push(line(`  denied: ${list(hosts, 3)}. See: sandbox denied ${name}`, "warning"));
  }
  if (unfetched) lines.push(line(`  not fetched yet: ${count(unfetched, "commit")}. Get them: sandbox fetch ${name}`));
  return lines;
}

export function listLines(all: SandboxStatus[], now: number, withRepository = false): Line[] {
  const head = ["NAME", "BRANCH", "STATE", "TASK", "DONE", "COST", "AGE", "ENDED", "REPOSITORY"];
  const rows = all.map(({ name, state, branch, run, createdAt, repository, setup }) => [
    name,
    branch,
    setup ? IN_SETUP : state,
    run ? currentTasks(run) : "-",
    run ? doneOfAll(run) : "-",
    typeof run?.cost === "number" ? dollars(run.cost) : "-",
    createdAt ? age(now - Date.parse(createdAt)) : "-",
    run?.stopReason ?? "-",
    repository.path ?? repository.id,
  ]);
  return headedTable([head, ...rows].map((row) => (withRepository ? row : row.slice(0, -1))));
}

/** A remote engine's clock may be ahead. */
function age(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m`;
  return seconds < 48 * 3600 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86_400)}d`;
}
