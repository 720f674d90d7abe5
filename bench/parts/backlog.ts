import assert from "node:assert/strict";
import type { RunEvent } from "../../src/run/events.js";
import { iterate, SMALL_WORK, timedAgent } from "../iterations.js";
import { interleave, median, timed } from "../measure.js";
import type { Bench, Part, Row } from "../part.js";
import { benchProject, cli } from "../project.js";

const [SMALL, LARGE] = [2_500, 10_000];
/** Four times the tasks. A cost that grew with the square of their number would come to 16. */
const MOST_GROWTH = 5;
const ITERATIONS = 3;

/** Each task waits for the one after it, so the chain is as deep as the backlog is long. */
const chain = (count: number) =>
  Array.from({ length: count }, (_, index) => ({ n: index + 1, needs: index + 1 < count ? [index + 2] : [] }));

const KINDS: Record<string, (count: number) => Record<string, string | object>> = {
  JSON: (count) => ({
    "prd.json": {
      userStories: chain(count).map(({ n, needs }) => ({
        id: `T${n}`,
        title: `Build part ${n}`,
        dependsOn: needs.map((other) => `T${other}`),
        passes: false,
      })),
    },
  }),
  checklist: (count) => ({
    "PROGRESS.md": chain(count)
      .map(({ n, needs }) => `- [ ] T${n} Build part ${n}${needs.map((other) => ` (depends on T${other})`).join("")}\n`)
      .join(""),
  }),
  tickets: (count) =>
    Object.fromEntries(
      chain(count).map(({ n, needs }) => [
        `tickets/${n}-part.md`,
        `# Build part ${n}\n\nStatus: open\n${needs.map((other) => `Blocked by: ${other}\n`).join("")}`,
      ]),
    ),
};

function journalBytesPerIteration(events: RunEvent[]): number {
  const first = events.findIndex(({ type }) => type === "iteration.started");
  return JSON.stringify(events.slice(first)).length / ITERATIONS;
}

async function contestant(bench: Bench, files: Record<string, string | object>, count: number) {
  const project = await benchProject(bench, timedAgent(SMALL_WORK), { files });
  return async () => {
    const tasks = await timed(async () =>
      assert.match(await cli(project, ["tasks"]), new RegExp(`Build part ${count}\\b`)),
    );
    const { gaps, events } = await iterate(project, ITERATIONS);
    // Only the end of the chain is ready.
    assert(events.every((event) => event.type !== "iteration.started" || Number(/\d+/.exec(event.task)) > count / 2));
    return {
      [`tasks ${count}`]: tasks,
      [`gap ${count}`]: median(gaps),
      [`journal ${count}`]: journalBytesPerIteration(events),
    };
  };
}

export const backlog: Part = {
  name: "backlog",
  about: "10,000 tasks in one chain of dependencies beside 2,500, for each kind of file",
  isLong: true,
  async run(bench) {
    const rows: Row[] = [];
    for (const [kind, filesOf] of Object.entries(KINDS)) {
      const contestants = [
        await contestant(bench, filesOf(SMALL), SMALL),
        await contestant(bench, filesOf(LARGE), LARGE),
      ];
      const figure = await interleave(Math.ceil(bench.rounds / 2), contestants);
      const row = (what: string, name: string, unit: string, atMost: number): Row => {
        const [small, large] = [figure(`${name} ${SMALL}`), figure(`${name} ${LARGE}`)];
        const detail = `${Math.round(large)} ${unit}; ${Math.round(small)} ${unit}`;
        return {
          what: `10,000 tasks (${kind}): ${what}`,
          figure: large / small,
          unit: "× 2,500 tasks",
          atMost,
          detail,
        };
      };
      rows.push(
        row("`tasks`", "tasks", "ms", MOST_GROWTH),
        row("between two iterations", "gap", "ms", MOST_GROWTH),
        row("journal for an iteration", "journal", "bytes", 1.1),
      );
    }
    return rows;
  },
};
