import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, onTestFailed, onTestFinished, test } from "vitest";
import { branchFiles, lastRun, prd, scriptedAgent } from "../../support/loop.js";
import { Project } from "../../support/project.js";
import { Night } from "./night.js";
import { OwnEngine, TEMPLATE } from "./own-engine.js";
import { faultsFor, planRounds } from "./plan.js";
import { fillDisk, heal, STRIKES } from "./strike.js";

// The first eight rounds of this seed meet every moment.
const SEED = wholeNumber("FAULT_SEED", 655);
const WORKERS = wholeNumber("FAULT_WORKERS", 1);
const ROUNDS = wholeNumber("FAULT_ROUNDS", faultsFor(WORKERS).length);
const MOST_MISSES = 8;

function wholeNumber(name: string, fallback: number) {
  const text = process.env[name] ?? `${fallback}`;
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new Error(`${name} must be a whole number from 1 up, not "${text}"`);
  return Number(text);
}

const engine = new OwnEngine();
beforeAll(async () => {
  console.log(`FAULT_SEED=${SEED} FAULT_ROUNDS=${ROUNDS} FAULT_WORKERS=${WORKERS}`);
  await engine.create();
});
afterAll(() => engine.remove());

async function leftovers() {
  const { docker } = engine;
  return [
    ...(await docker.listContainers({ all: true })).map(({ Names, Id }) => ({
      name: Names[0],
      it: docker.getContainer(Id),
    })),
    ...(await docker.listNetworks({ filters: { type: ["custom"] } })).map(({ Name, Id }) => ({
      name: Name,
      it: docker.getNetwork(Id),
    })),
    ...((await docker.listVolumes()).Volumes ?? []).map(({ Name }) => ({ name: Name, it: docker.getVolume(Name) })),
  ];
}

async function create({ files, config }) {
  const project = await Project.create({ env: engine.env, files, config: { template: TEMPLATE, ...config } });
  onTestFinished(async () => {
    await project.remove();
    for (const { it } of await leftovers()) await it.remove({ force: true });
  });
  return project;
}

/** The history is linear, with each task's commits together, and each task passed in the checker after those it needs. */
async function expectLandedInOrder(project: Project, events) {
  expect(await project.git("rev-list", "--merges", "main..sandbox/main")).toBe("");
  const begun = (await project.git("log", "--format=%s", "main..sandbox/main")).match(/(?<=^Begin )t\d+$/gm);
  const stretches = begun.filter((task, index) => task !== begun[index - 1]);
  expect(stretches).toEqual([...new Set(stretches)]);

  const [needs, passed, landed] = [new Map<string, string[]>(), new Set(), new Set()];
  for (const event of events) {
    if (event.type === "backlog.read") for (const { id, dependsOn } of event.tasks) needs.set(id, dependsOn);
    if (event.type === "iteration.started") {
      expect(needs.get(event.task).filter((other) => !landed.has(other))).toEqual([]);
      passed.delete(event.task);
    }
    if (event.type === "check.finished" && event.checker && event.passed) {
      for (const task of event.tasks ?? []) passed.add(task);
    }
    if (event.type === "iteration.finished" && event.result === "done") {
      expect([...passed]).toContain(event.task);
      landed.add(event.task);
    }
  }
}

for (const rounds of planRounds(SEED, ROUNDS, WORKERS)) {
  const title = `seed ${SEED}, rounds ${rounds[0].number} to ${rounds.at(-1).number}`;
  test(`${title}: each task is done once, each commit comes home, and rm leaves nothing`, {
    timeout: 1_800_000 * WORKERS,
  }, async () => {
    const project = await create({
      files: { "agent.sh": readFileSync(new URL("agent.sh", import.meta.url), "utf8"), "prd.json": prd(["t1"]) },
      config: {
        tasks: "prd.json",
        agent: { command: "./agent.sh" },
        setup: ["psql -qc 'create table if not exists visits (task text)'"],
        checks: [{ name: "probe", run: "psql -qAtc 'select count(*), pg_sleep(0.2) from visits'" }],
        parallel: WORKERS,
        limits: { attempts: 5, stalls: 5 * WORKERS, conflicts: 5 * WORKERS, iterations: 50 * WORKERS },
      },
    });
    const night = new Night(engine, project, WORKERS);
    onTestFailed(() => console.log(night.told.join("\n")));

    for (const round of rounds) {
      // A round that missed is played again, earlier in its phase.
      for (let misses = 0; !(await night.play({ ...round, share: round.share / 2 ** misses })); misses++) {
        expect(misses).toBeLessThan(MOST_MISSES);
      }
    }
    const events = await night.finish();

    const results = events.filter(({ type }) => type === "iteration.finished");
    const done = results.filter(({ result }) => result === "done");
    expect(done.map(({ task }) => task).sort()).toEqual([...night.tasks].sort());
    for (const event of done) {
      const later = events.slice(events.indexOf(event));
      expect(later.filter(({ type, task }) => type === "iteration.started" && task === event.task)).toEqual([]);
      expect(await project.git("show", `sandbox/main:work/${event.task}`)).toBe("first half\nsecond half");
    }
    const { userStories } = JSON.parse(await project.git("show", "sandbox/main:prd.json"));
    expect(userStories.filter(({ passes }) => passes).map(({ id }) => id)).toEqual(night.tasks);
    // No other fault may be held against a task.
    const excused = rounds.filter(({ fault }) => fault === "agent" || fault === "postgres");
    expect(results.filter(({ result }) => result === "failed").length).toBeLessThanOrEqual(excused.length * WORKERS);
    await expectLandedInOrder(project, events);

    const rm = await project.sandbox(["rm"]);
    expect(rm.code, rm.output).toBe(0);
    expect((await leftovers()).map(({ name }) => name)).toEqual([]);
    expect(await engine.shell("ps -e -o comm= | sort -u")).not.toMatch(/node|postgres|squid|shim/);

    const made = events.flatMap(({ text }) => [...(text ?? "").matchAll(/^made commit (\w+) for (\w+) at (\d+)/gm)]);
    expect(made.length).toBeGreaterThanOrEqual(night.tasks.length);
    if (WORKERS === 1) {
      const all = (await project.git("rev-list", "--all")).split("\n");
      expect(all).toEqual(expect.arrayContaining(made.map(([, hash]) => hash)));
    } else {
      // The commits of several workers are replayed on the tip and get new hashes, so they are known by their content.
      for (const [, , task, time] of made) {
        const tries = (await project.git("show", `sandbox/main:work/${task}.tries`)).split("\n");
        expect(tries.filter((one) => one === time)).toHaveLength(1);
      }
    }
    expect((await branchFiles(project)).filter((path) => !path.startsWith("work/"))).toEqual(
      await branchFiles(project, "main"),
    );
    await project.git("fsck", "--strict");
  });
}

test("a full disk ends the run by name and costs no work and no attempt, even with no room for the journal", async () => {
  const talk = "while sleep 0.05; do printf '%05000d\\n' 0; done";
  const agent = scriptedAgent({
    a: `echo $n >>a.txt; case $n in 1) fallocate -l 2G ~/big; exit 1;; 2) ${talk};; esac; curl -sSm 5 -o /dev/null proxy:3128 && finish`,
  });
  const project = await create({
    files: { "agent.sh": agent, "prd.json": prd(["a"]) },
    config: { agent: { command: "./agent.sh" }, limits: { attempts: 1 } },
  });
  onTestFailed(() => console.log(project.latestOutput?.replace(/0{100,}/g, "0…")));
  const isFull = { code: 1, stderr: expect.stringContaining("error: the disk is full") };

  expect(await project.sandbox(["up"])).toMatchObject(isFull);
  expect(await project.git("show", "refs/sandbox/main/head:a.txt")).toBe("1");
  expect(await project.sandbox(["up"])).toMatchObject(isFull);
  expect((await project.sandbox(["exec", "--", "rm", "/home/agent/big"])).code).toBe(0);

  const second = project.start(["up"]);
  await second.waitFor("00000");
  // As when another program takes whatever is freed.
  await engine.shell("rm /disk/docker/volumes/*_state/_data/reserve");
  await fillDisk(engine);
  expect(await second.exited).toMatchObject(isFull);
  await heal(engine, "disk");
  await expect.poll(async () => (await project.status()).run.why, { timeout: 60_000 }).toBe("the disk is full");
  const ended = await lastRun(project);
  expect([ended.number, ended.of("run.finished").length, ended.of("run.interrupted")]).toEqual([2, 1, []]);

  // An engine that could not save its containers' start forgets it in a crash, while they go on.
  await STRIKES.engine(engine, second);
  await engine.shell(`sed -i 's/"Running":true/"Running":false/' /disk/docker/containers/*/config.v2.json`);
  await heal(engine, "engine");
  const last = await project.sandbox(["up"]);
  expect(last.code, last.output).toBe(0);
  expect(await project.git("show", "sandbox/main:a.txt")).toBe("1\n2\n3");
  expect(last.output).toContain("re-creating the container, as it has lost its network");
  expect(await engine.shell("pgrep --count --full '^/usr/local/bin/node .* serve$'")).toBe("1");
});
