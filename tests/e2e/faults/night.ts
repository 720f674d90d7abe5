import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { prd } from "../../support/loop.js";
import type { Project } from "../../support/project.js";
import type { OwnEngine } from "./own-engine.js";
import type { Round } from "./plan.js";
import { awaitMoment, heal, STRIKES } from "./strike.js";

/** An `up` that says nothing for this long after a fault hangs. */
const PATIENCE_MS = 180_000;

/** One sandbox, from its first `up` to `rm`. Each `up` finds more tasks, and whatever the last fault left. */
export class Night {
  readonly tasks: string[] = [];
  private readonly dependencies: Record<string, { dependsOn: string[] }> = {};
  readonly told: string[] = [];

  constructor(
    private readonly engine: OwnEngine,
    private readonly project: Project,
    private readonly workers: number,
  ) {}

  /** Several workers get a task each, and one more that depends on the first of those. */
  private up() {
    const add = () => this.tasks[this.tasks.push(`t${this.tasks.length + 1}`) - 1];
    const [first] = Array.from({ length: this.workers }, add);
    if (this.workers > 1) this.dependencies[add()] = { dependsOn: [first] };
    this.project.write({ "prd.json": prd(this.tasks, this.dependencies) });
    return this.project.start(["up"]);
  }

  /** False where `up` was over before the fault could hit, as when it only joined a run that was ending. */
  async play(round: Round) {
    const { number, fault, moment, share } = round;
    const title = `round ${number}: ${fault}, ${Math.round(share * 100)}% into ${moment}`;
    const started = Date.now();
    const up = this.up();
    let isOver = false;
    void up.exited.then(() => (isOver = true));
    let hit = false;
    if (await awaitMoment(up, () => isOver, round)) {
      while (!hit && !isOver) hit = await STRIKES[fault](this.engine, up, round);
    }

    // A run waits for its proxy, and only the next `up` brings that back.
    const isWaiting = () => /waiting until .*proxy down/.test(up.output());
    let heard = { output: up.output(), at: Date.now() };
    while (!isOver && !(hit && fault === "proxy" && isWaiting()) && Date.now() < heard.at + PATIENCE_MS) {
      await sleep(20);
      if (up.output() !== heard.output) heard = { output: up.output(), at: Date.now() };
    }
    const hangs = !isOver && !isWaiting();
    up.kill("SIGHUP");
    const { code, output } = await up.exited;
    this.told.push(`━━ ${title}${hit ? "" : " (missed)"}, exit ${code}\n${output}`);
    if (hit) await heal(this.engine, fault);
    const ending = hit ? (/^error: .*/m.exec(output)?.[0] ?? `exit ${code}`) : "missed";
    console.log(`${title} (${Math.round((Date.now() - started) / 1000)} s): ${ending}`);

    expect(hangs, "up hangs").toBe(false);
    if (!hit || fault === "agent") expect(code).toBe(0);
    if (hit && fault === "disk" && code !== 0) expect(output).toMatch(/disk is full|no space left/i);
    return hit;
  }

  /** Works off what is left, with no fault. Gives the events of all runs. */
  async finish() {
    // The first may only join a run that began before the last task was added.
    for (let tries = 0, left = true; left && tries < 2; tries++) {
      const { code, output } = await this.project.sandbox(["up"]);
      this.told.push(`━━ with no fault, exit ${code}\n${output}`);
      expect(code).toBe(0);
      left = output.includes("a run is going on");
    }
    const { run } = await this.project.status();
    const events = [];
    for (let number = 1; number <= run.number; number++) {
      const { stdout } = await this.project.sandbox(["logs", "--json", "--run", `${number}`]);
      events.push(...stdout.split("\n").flatMap((line) => (line ? JSON.parse(line) : [])));
    }
    return events;
  }
}
