import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { STATE } from "../../src/wire/paths.js";
import type { Project } from "../../tests/support/project.js";
import { takeGaps, timedAgent } from "../iterations.js";
import { interleave, median, timed } from "../measure.js";
import { asRoot, peakOfRunner } from "../ours.js";
import type { Bench, Part, Row } from "../part.js";
import { benchProject, checklist, cli } from "../project.js";

const ITERATIONS = 500;
const LONG_LINE_AT = 250;
const COMPARED = 20;

// 2 MB for each task, in lines of 200 bytes.
const AGENT = timedAgent(`echo "$SANDBOX_TASK_ID" >>work.txt
head -c 1500000 /dev/urandom | base64 -w 199
if [[ $SANDBOX_TASK_ID == task-${LONG_LINE_AT} ]]; then head -c 50000000 /dev/zero | tr '\\0' x; echo; fi`);

const NOTE_PEAK = `import { writeFileSync } from "node:fs";
process.on("exit", () => writeFileSync(new URL("peak", import.meta.url), String(process.resourceUsage().maxRSS)));`;

/** Runs `up` to its end, and gives the most memory that it held, in KiB. */
async function runUp(project: Project, args: string[], status: number): Promise<number> {
  project.write({ "../peak.mjs": NOTE_PEAK });
  const env = { NODE_OPTIONS: `--import=${pathToFileURL(join(project.root, "peak.mjs"))}` };
  const { code, output } = await project.sandbox(["up", ...args], { env });
  assert.equal(code, status, output.slice(-2000));
  return Number(readFileSync(join(project.root, "peak"), "utf8"));
}

function create(bench: Bench): Promise<Project> {
  const config = { limits: { iterations: ITERATIONS } };
  return benchProject(bench, AGENT, { files: { "PROGRESS.md": checklist(ITERATIONS) }, config });
}

const inMegabytes = (what: string, kib: number, atMost: number): Row => ({
  what,
  figure: (kib * 1024) / 1e6,
  unit: "MB",
  atMost,
});

function lateToEarly(what: string, late: number, early: number): Row {
  const detail = `${Math.round(late)} ms; early ${Math.round(early)} ms`;
  return { what, figure: late / early, unit: "× early", atMost: 1.25, detail };
}

export const night: Part = {
  name: "night",
  about: "500 iterations and 1 GB of output, with one line of 50 MB",
  isLong: true,
  async run(bench) {
    const [long, short] = [await create(bench), await create(bench)];
    await runUp(short, ["--max-iterations", "5"], 3);
    const controller = await runUp(long, [], 0);
    const runner = await peakOfRunner(long);
    const logs = await asRoot(long, `du -sk ${STATE}/runs`);

    const gaps = await takeGaps(long);
    assert.equal(gaps.length, ITERATIONS - 1);
    assert.equal(new Set((await long.git("show", "sandbox/main:work.txt")).split("\n")).size, ITERATIONS);
    assert.match(await cli(long, ["logs", "--transcript", "1"]), /^\[… removed/);
    assert((await cli(long, ["logs", "--transcript", `${ITERATIONS}`])).length > 2e6);

    const status = (name: string, project: Project) => async () => ({
      [name]: await timed(() => cli(project, ["status"])),
    });
    const ms = await interleave(bench.rounds * 2, [status("long", long), status("short", short)]);
    return [
      inMegabytes("a night of 500 iterations: the runner's peak memory", runner, 150),
      inMegabytes("a night of 500 iterations: the controller's peak memory", controller, 150),
      inMegabytes("a night of 500 iterations: logs on disk, of 1,050 MB printed", logs, 400),
      lateToEarly(
        "between the last 20 iterations, beside the first 20",
        median(gaps.slice(-COMPARED)),
        median(gaps.slice(0, COMPARED)),
      ),
      lateToEarly("`status` after 500 iterations, beside after 5", ms("long"), ms("short")),
    ];
  },
};
