import { count, dollars, duration, list } from "../base/format.js";
import type { Preview } from "../controller/api/results.js";
import type { AgentSpec } from "../wire/agent-spec.js";
import { describeService } from "../wire/services.js";
import { type Limits, type LoopSpec, sourceLabel } from "../wire/spec.js";
import { BLANK, type Line, line, table } from "./line.js";

type Entry = [key: string, values: (string | undefined)[]];

export function planLines(preview: Preview): Line[] {
  const { name, branch, image, rules, services, resources, runtime, spec, manifests, first } = preview;
  const { memory, cpus, pids } = resources;
  const entries: Entry[] = [
    ["branch", [branch]],
    ["image", [`${image.title} (${image.tag})`]],
    [
      "memory",
      [memory ? `${+(memory / 2 ** 30).toFixed(2)} GiB` : manifests ? "as in the manifests" : "90% of the engine's"],
    ],
    ["cpus", [cpus?.toString()]],
    ["processes", [pids?.toString()]],
    ["runtime", [runtime]],
    ["allowlist", rules],
    ["services", services.map(describeService)],
    ["carry", [list(spec.carry.map(({ path }) => path))]],
    ["setup", [spec.steps.map((step) => step.name).join(", "), ...spec.setup]],
    ...(spec.work.job === "loop" ? loopEntries(spec.work) : []),
  ];
  const rows = entries.flatMap(([key, values]) =>
    values.flatMap((value) => value || []).map((value, index) => [index === 0 ? key : "", value]),
  );
  return [
    line(`The plan for ${name}`, "heading"),
    ...table(rows).map((row) => line(`  ${row}`)),
    ...(manifests ? [BLANK, line("Its manifests, which --manifests prints alone", "heading"), BLANK] : []),
    ...(manifests?.trimEnd().split("\n") ?? []).map((text) => line(text)),
    ...(first ? [BLANK, line(first.about, "heading"), BLANK] : []),
  ];
}

function loopEntries({ source, policy, agent, reviewer, reviewEach, checks, protect }: LoopSpec): Entry[] {
  const { reviewEvery, only, limits, parallel = 1 } = policy;
  const reviews = [reviewEach && "each task", reviewEvery && `every ${count(reviewEvery, "iteration")}`].filter(
    Boolean,
  );
  const described = checks.map(({ name, run, when }) => `${name}: ${run}${when.length ? ` (when ${list(when)})` : ""}`);
  return [
    ["backlog", [`${sourceLabel(source)}${only.length > 0 ? `, only ${list(only)}` : ""}`]],
    ["agent", [describeAgent(agent)]],
    ["workers", [parallel > 1 ? `${parallel}` : undefined]],
    ["review", [reviews.length > 0 ? `${reviews.join(" and ")}, by ${describeAgent(reviewer)}` : undefined]],
    ["checks", described.length > 0 ? described : ["none"]],
    ["protect", [list(protect)]],
    ["limits", describeLimits(limits)],
  ];
}

function describeAgent({ kind, command, model, maxTurns, disallowedTools }: AgentSpec): string {
  const without = disallowedTools.length > 0 && `without ${list(disallowedTools)}`;
  return [command ?? kind, model, maxTurns && `at most ${count(maxTurns, "turn")}`, without].filter(Boolean).join(", ");
}

function describeLimits(limits: Limits): (string | undefined)[] {
  const { iterations, time, cost, tokens, stalls, iterationTime, idle, attempts, cooldown, reserve } = limits;
  return [
    `the run: ${count(iterations, "iteration")}, ${duration(time)}, ${dollars(cost)}, ${count(stalls, "stall")} in a row`,
    tokens ? `the run's tokens: ${tokens.toLocaleString("en-US")}` : undefined,
    `an iteration: ${duration(iterationTime)}, ${duration(idle)} of silence`,
    `a task: ${count(attempts, "attempt")}`,
    cooldown > 0 ? `between iterations: ${duration(cooldown)}` : undefined,
    reserve > 0 ? `left of the subscription: ${Math.round(reserve * 100)}%` : undefined,
  ];
}
