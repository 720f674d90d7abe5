import { mkdirSync, rmSync } from "node:fs";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { FileSource } from "../../../src/programs/runner/sources/files.js";
import { prd } from "../../support/loop.js";
import { World } from "../../unit/loop/world.js";

const { STATE } = await vi.hoisted(async () => {
  const [{ tmpdir }, { randomUUID }] = [await import("node:os"), await import("node:crypto")];
  return { STATE: `${tmpdir()}/sandbox-state-${randomUUID()}` };
});
vi.mock("../../../src/wire/paths.js", async (real) => ({ ...(await real()), STATE }));

const base64 = (backlog: object) => Buffer.from(JSON.stringify(backlog, null, 2)).toString("base64");
const specOf = (backlog: object) => ({
  from: "files",
  path: "prd.json",
  files: [{ path: "prd.json", base64: base64(backlog) }],
});

/** A coordinator whose workers keep their copies of the backlog in memory. */
class Coordinator {
  world = new World([]);
  copies = new Map<number, string>();
  warnings: string[] = [];
  workers;
  source: FileSource;

  constructor(private size: number) {}

  /** A second start keeps only what outlasts a kill: the journal, the saved files and the copies. */
  async start(backlog: object) {
    this.workers = Array.from({ length: this.size }, (_, index) => this.worker(index + 1));
    const journal = { state: this.world.state, append: (event) => this.world.add(event) };
    this.source = await FileSource.open({ journal, crew: { workers: this.workers } }, specOf(backlog));
    return this;
  }

  async begin(worker: number, task: string) {
    await this.source.writeBack(this.workers[worker - 1]);
    const at = { head: "c0", tree: "c0" };
    this.world.add({ type: "iteration.started", worker, iteration: worker, task, title: task, attempt: 1, ...at });
  }

  /** The agent ticks its task and adds another. */
  finish(worker: number, task: string) {
    const { userStories } = JSON.parse(Buffer.from(this.copies.get(worker), "base64").toString());
    userStories.find(({ id }) => id === task).passes = true;
    this.copies.set(worker, base64({ userStories: [...userStories, ...prd([`after-${task}`]).userStories] }));
  }

  collect(worker: number, task: string) {
    return this.source.collect(this.workers[worker - 1], task);
  }

  async ids(idleWorker?: number) {
    await this.source.read(this.workers[idleWorker - 1]);
    return [...this.world.state.tasks.keys()].sort();
  }

  private worker(id: number) {
    const run = async (name: string, { files }) => {
      if (name === "writeBacklog") this.copies.set(id, files[0][1]);
      return { files: [["prd.json", this.copies.get(id)]] };
    };
    return { id, run, notice: (_, text: string) => this.warnings.push(text) };
  }
}

beforeEach(() => {
  mkdirSync(STATE);
  onTestFinished(() => rmSync(STATE, { recursive: true }));
});

describe.each([1, 2])("with %i workers", (last) => {
  test.each([
    ["the same backlog", ["a", "b"], ["a", "after-a", "b"]],
    ["a changed backlog", ["a", "c"], ["a", "after-a", "c"]],
  ])("an agent's edit outlasts a kill, and a start with %s", async (_, sent, expected) => {
    const run = await new Coordinator(last).start(prd(["a", "b"]));
    await run.begin(last, "a");
    run.finish(last, "a");
    await run.start(prd(sent));
    expect(await run.collect(last, "a")).toBe("done");
    expect([await run.ids(), run.warnings]).toEqual([expected, []]);
    expect(run.world.state.workers.get(last).open.isOutdated).toBeUndefined();
  });

  test("an interrupted iteration is outdated if its task has changed by the next start", async () => {
    const run = await new Coordinator(last).start(prd(["a"]));
    await run.begin(last, "a");
    await run.start(prd(["a"], { a: { description: "Version 2" } }));
    expect(run.world.state.workers.get(last).open.isOutdated).toBe(true);
  });

  test("after a kill, a copy that the user's change had not reached does not undo that change", async () => {
    const run = await new Coordinator(last).start(prd(["a", "dropped"]));
    const changed = prd(["a"], { a: { description: "Version 2" } });
    run.source.replace(specOf(changed));
    await run.start(changed);
    expect([await run.ids(1), run.warnings]).toEqual([["a"], []]);
    expect((await run.source.read()).tasks.get("a").body).toContain("Version 2");
  });

  test("a newer backlog keeps the mark and the new task that have just been collected", async () => {
    const run = await new Coordinator(last).start(prd(["a", "dropped"]));
    await run.begin(last, "a");
    run.finish(last, "a");
    await run.collect(last, "a");
    run.source.replace(specOf(prd(["a", "new"])));
    expect(await run.collect(last, "a")).toBe("done");
    expect(await run.ids()).toEqual(["a", "after-a", "new"]);
  });

  test("a newer backlog that uses the id of an agent's task keeps both tasks", async () => {
    const run = await new Coordinator(last).start(prd(["a"]));
    await run.begin(last, "a");
    run.finish(last, "a");
    await run.collect(last, "a");
    run.source.replace(specOf(prd(["a", "after-a"], { "after-a": { title: "Something else" } })));
    await run.ids();
    const { tasks } = run.world.state;
    expect([...tasks.values()].map(({ title }) => title)).toEqual(["Task a", "Something else", "Task after-a"]);
    expect(tasks.get("after-a").title).toBe("Something else");
  });

  test("a newer backlog that still calls a reopened task blocked does not pass for its agent's word", async () => {
    const blocked = { a: { status: "blocked" } };
    const run = await new Coordinator(last).start(prd(["a"], blocked));
    run.world.add({ type: "task.reopened", task: "a" });
    await run.begin(last, "a");
    run.source.replace(specOf(prd(["a", "new"], blocked)));
    expect(await run.collect(last, "a")).toBe("open");
  });
});
