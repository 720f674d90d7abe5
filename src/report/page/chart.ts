import { sum } from "../../base/collections.js";
import { clockTime, dollars } from "../../base/format.js";
import type { Report, Step } from "../report.js";
import { isIdle } from "../timeline.js";
import { type Content, type Html, h } from "./html.js";
import { stepFacts, stepName, timeOfDay } from "./steps.js";

const WIDTH = 1000;
const COST_HEIGHT = 40;
const BAR_HEIGHT = 22;
const MOST_BARS = 1500;
/** Waits take at most twice the room of all the work, so that a weekend's pause leaves the rest readable. */
const MOST_IDLE = 2;
const HOUR = 3_600_000;

const KEYS = {
  good: "done",
  accent: "progress",
  race: "lost a race",
  bad: "failed",
  warning: "waiting",
  idle: "setup, checks, other",
};

function colourOf(step: Step): keyof typeof KEYS {
  if (isIdle(step) || (step.kind === "iteration" && step.question)) return "warning";
  if (step.kind !== "iteration" || step.result === "void") return "idle";
  if (step.lostRace) return "race";
  return step.result === "done" ? "good" : step.result === "failed" || step.result === "gave-up" ? "bad" : "accent";
}

/** The run from left to right: a bar for each step in a lane for each worker, and above them the cost as it added up. */
export function chart({ run, timeline }: Report, idOf: (step: Step) => string): Content {
  const [start, end] = [Date.parse(run.startedAt), Date.parse(run.endedAt)];
  if (end <= start || timeline.length === 0) return undefined;
  const { x, isSqueezed } = scale(timeline, start, end);
  // Of more than can be told apart, the longest show what the time went on.
  const longest = new Set(timeline.toSorted((a, b) => b.ms - a.ms).slice(0, MOST_BARS));
  const steps = timeline.filter((step) => longest.has(step));
  const colours = new Set<string>(steps.map(colourOf));
  const keys = Object.entries(KEYS).filter(([colour]) => colours.has(colour));
  const label = (time: number) => (end - start > 20 * HOUR ? clockTime(time) : timeOfDay(time, end - start < HOUR / 6));
  const ticks = (isSqueezed || end - start > 20 * HOUR ? [0, 1] : [0, 0.25, 0.5, 0.75, 1]).map(
    (part) => start + part * (end - start),
  );
  const workers = timeline.reduce((most, { worker = 1 }) => Math.max(most, worker), 1);
  // What concerns the whole run, such as a wait, is drawn in every lane.
  const lanes = Array.from({ length: workers }, (_, index) => {
    const own = steps.filter(({ worker }) => worker === undefined || worker === index + 1);
    const bars = own.map((step) => bar(step, idOf(step), x));
    if (workers === 1) return drawing(BAR_HEIGHT, "The run's steps over time", bars);
    return [h("span.lane", `worker ${index + 1}`), drawing(BAR_HEIGHT, `Worker ${index + 1}'s steps over time`, bars)];
  });
  return h(
    workers > 1 ? "figure.item.chart.lanes" : "figure.item.chart",
    h(
      "figcaption.legend",
      keys.map(([colour, name]) =>
        h(`span.key.${colour}`, name, colour === "warning" && isSqueezed && " (drawn shorter)"),
      ),
      !!run.cost && h("span.total", `cost, adding up to ${dollars(run.cost)}`),
    ),
    !!run.cost && drawing(COST_HEIGHT, "The cost over time", costLine(timeline, run.cost, x)),
    lanes,
    h(
      "div.axis",
      ticks.map((time) => h("span", label(time))),
    ),
  );
}

function scale(timeline: Step[], start: number, end: number) {
  const idle = timeline.filter(isIdle).map(({ startedAt, ms }) => ({ from: Date.parse(startedAt), ms }));
  const idleMs = sum(idle.map(({ ms }) => ms));
  const dropped = idleMs > 0 ? Math.max(0, 1 - (MOST_IDLE * Math.max(1, end - start - idleMs)) / idleMs) : 0;
  const shown = (time: number) =>
    time - start - (dropped && dropped * sum(idle.map(({ from, ms }) => Math.min(ms, Math.max(0, time - from)))));
  const whole = shown(end);
  return { x: (time: number) => round((shown(time) / whole) * WIDTH), isSqueezed: dropped > 0 };
}

function round(amount: number): number {
  return Math.round(amount * 100) / 100;
}

function drawing(height: number, label: string, content: Content): Html {
  const box = { viewBox: `0 0 ${WIDTH} ${height}`, height, preserveAspectRatio: "none" };
  return h("svg", { ...box, role: "img", "aria-label": label }, content);
}

function bar(step: Step, id: string, x: (time: number) => number): Html {
  const from = Date.parse(step.startedAt);
  const width = x(from + step.ms) - x(from);
  const height = isIdle(step) ? BAR_HEIGHT / 3 : BAR_HEIGHT;
  const box = {
    x: x(from),
    y: round((BAR_HEIGHT - height) / 2),
    width: round(Math.max(0.6, width - Math.min(2, width / 5))),
    height: round(height),
  };
  const rect = h(`rect.${colourOf(step)}`, box, h("title", `${stepName(step)}\n${stepFacts(step)}`));
  // The list below has the same links, and a keyboard should not have to pass through hundreds of these.
  return step.calls.length > 0 ? h("a", { href: `#${id}`, tabindex: -1 }, rect) : rect;
}

function costLine(timeline: Step[], total: number, x: (time: number) => number): Content {
  const endOf = ({ startedAt, ms }: Step) => Date.parse(startedAt) + ms;
  const paid = timeline.filter(({ cost }) => cost).sort((a, b) => endOf(a) - endOf(b));
  const every = Math.ceil(paid.length / MOST_BARS);
  let spent = 0;
  const point = (time: number) => `${x(time)},${round(COST_HEIGHT * (1 - spent / total))}`;
  // The steps of several workers overlap, and the line must not turn back.
  let reached = 0;
  const points = paid.flatMap((step, index) => {
    const before = point(Math.max(reached, Date.parse(step.startedAt)));
    spent += step.cost ?? 0;
    reached = endOf(step);
    return index % every === 0 ? [before, point(reached)] : [];
  });
  const line = [`0,${COST_HEIGHT}`, ...points, `${WIDTH},0`].join(" ");
  return [
    h("polygon.cost-area", { points: `${line} ${WIDTH},${COST_HEIGHT}` }),
    h("polyline.cost-line", { points: line }),
  ];
}
