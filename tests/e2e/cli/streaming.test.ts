import { spawn } from "node:child_process";
import { once } from "node:events";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { assetPath } from "../../../src/assets.js";
import { container, inside, projectWith, release, run, subjects } from "./project.js";

const ESCAPE = "\x1b";

describe("a whole run", () => {
  let project;
  let dry;
  let up;
  beforeAll(async () => {
    project = await projectWith(["noisy-one", "broken-two", "three"], { config: { limits: { attempts: 1 } } });
    dry = await run(project, "up --dry-run");
    up = await run(project, "up", 3);
  });
  afterAll(() => project?.remove());

  test("reads well through a pipe: iterations, words, checks, denials and the summary", () => {
    expect(up.output).not.toContain(ESCAPE);
    expect(up.stderr).toContain("backlog: PROGRESS.md");
    for (const part of [
      "Iteration 1 · noisy-one",
      "│ plain red words",
      "sandbox allow denied.example --name main",
      "✓ check sound passed",
      "│ it is broken",
      "Done: 2 of 3",
      "refs/sandbox/main/rescue/run-1-broken-two",
      "sandbox merge main",
    ]) {
      expect(up.stdout).toContain(part);
    }
  });

  test("leaves the checked commits on the branch that it names, and the working tree alone", async () => {
    expect(await subjects(project)).toMatch(/Do three.*Do noisy-one/s);
    expect(await subjects(project, "refs/sandbox/main/rescue/run-1-broken-two")).toContain("Do broken-two");
    expect(await project.git("status", "--porcelain")).toBe("");
  });

  test("has colour on a terminal, but none of the agent's codes, and none with NO_COLOR", async () => {
    const { output } = await project.terminal(["logs"]).exited;
    expect(output).toContain(`${ESCAPE}[32m`);
    expect(output).toContain("plain red words");
    expect(output).not.toContain(`${ESCAPE}[2J`);
    expect(output).not.toContain(`${ESCAPE}]0;`);
    const plain = await project.terminal(["logs"], { env: { NO_COLOR: "1" } }).exited;
    expect(plain.output).toContain("plain red words");
    expect(plain.output).not.toContain(ESCAPE);
  });

  test("began with the very prompt that the dry run showed", async () => {
    const [first] = (await run(project, "logs --prompts --json")).stdout.split("\n");
    expect(JSON.parse(first).prompt).toBe(dry.stdout.split("The first prompt, for noisy-one:\n\n")[1]);
  });

  test("can be read in every view once the sandbox is stopped", async () => {
    await run(project, "down");
    expect(await project.status()).toMatchObject({
      name: "main",
      state: "stopped",
      run: { iterations: 3, stopReason: "blocked" },
    });
    expect((await run(project, "status")).stdout).toMatch(/main: stopped.*Blocked: 1/s);
    expect((await run(project, "ls")).stdout).toMatch(/main +sandbox\/main +stopped +- +2\/3/);
    expect((await run(project, "logs")).stdout).toContain(up.stdout.split("Blocked: 1")[0]);
    expect((await run(project, "logs --prompts")).stdout).toMatch(
      /Call 3 .*## three.*Reply:\n {2}Working on three.*duration/s,
    );
    expect((await run(project, "logs --transcript 1")).stdout).toContain("plain red words");
    expect((await run(project, "logs --proxy")).stdout).toMatch(/denied +CONNECT denied\.example:443/);
    const events = (await run(project, "logs --json")).stdout.trim().split("\n").map(JSON.parse);
    expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index + 1));
    expect(events.at(-1)).toMatchObject({ v: 1, type: "run.finished" });
    expect((await run(project, "logs --run 2", 2)).stderr).toContain("Its last run is 1");
    expect((await run(project, "logs --transcript 9", 2)).stderr).toContain("has no call 9");
    expect((await run(project, "exec -- true", 1)).stderr).toContain("sandbox up main --no-loop");
  });

  test("is not offered for merging once it is merged", async () => {
    await project.git("merge", "sandbox/main");
    const { stdout } = await run(project, "rm");
    expect(stdout).toContain("all merged");
    expect(stdout).not.toContain("sandbox merge");
  });
});

describe("a run that is going on", () => {
  let project;
  beforeAll(async () => {
    project = await projectWith(["one", "slow-a", "slow-b", "slow-c", "slow-d"]);
  });
  afterAll(() => project?.remove());

  test("is fetched as it goes, and outlives its terminal", async () => {
    const terminal = project.terminal(["up"]);
    await terminal.waitFor("Working on slow-a");
    await expect.poll(() => subjects(project), { timeout: 60_000 }).toContain("Do one");
    terminal.kill("SIGHUP");
    await terminal.exited;
    expect(await project.status()).toMatchObject({ state: "running", run: { currentTask: "slow-a" } });
  });

  test("is replayed and followed by logs -f, where Ctrl-C only leaves", async () => {
    const logs = project.terminal(["logs", "-f"]);
    await logs.waitFor(/Working on one.*Working on slow-a/s);
    await release(project, "slow-a");
    await logs.waitFor("Working on slow-b");
    logs.type("\x03");
    await logs.exited;
    expect((await run(project, "logs")).stdout).not.toContain("Stopping");
    expect((await project.status()).state).toBe("running");
  });

  test("is joined by an up that cannot plan, which leaves the proxy alone", async () => {
    const config = project.read("sandbox.yaml");
    const { Id } = await container(project, "proxy").inspect();
    project.configure({ template: "no-such-template" });
    const { stderr, stdout } = await run(project, "up --detach").finally(() =>
      project.write({ "sandbox.yaml": config }),
    );
    expect(stderr).toMatch(/warning: the run's settings and its proxy stay as they are.*no-such-template/s);
    expect(stdout).toContain("sandbox logs main -f");
    expect(await container(project, "proxy").inspect()).toMatchObject({ Id, State: { Running: true } });
  });

  test("is joined at its current iteration by up, which repairs the proxy; one Ctrl-C stops after it", async () => {
    await container(project, "proxy").remove({ force: true });
    expect((await run(project, "status")).stdout).toContain("proxy down");
    const terminal = project.terminal(["up"]);
    await terminal.waitFor("Working on slow-b");
    expect(terminal.output()).not.toContain("Working on one");
    expect((await container(project, "proxy").inspect()).State.Running).toBe(true);

    terminal.type("\x03");
    await terminal.waitFor("Stopping after this iteration");
    await release(project, "slow-b");
    const { code, output } = await terminal.exited;
    expect(code, output).toBe(3);
    expect(output).not.toContain("Working on slow-c");
    expect(await subjects(project)).toContain("Do slow-b");
  });

  test("stops now at a second Ctrl-C, with no agent left and its changes kept", async () => {
    const terminal = project.terminal(["up"]);
    await terminal.waitFor("Working on slow-c");
    const agents = () => inside(project, "ps -eo comm=");
    expect(await agents()).toMatch(/^agent$/m);
    terminal.type("\x03");
    await terminal.waitFor("Stopping after this iteration");
    terminal.type("\x03");
    const { code, output } = await terminal.exited;
    expect(code, output).toBe(3);
    expect(await agents()).not.toMatch(/^agent$/m);
    expect(await project.git("log", "--glob=refs/sandbox", "--oneline", "--", "slow-c.txt")).not.toBe("");
    expect(await subjects(project)).not.toContain("slow-c");
  });

  test("goes on after --detach, until stop has waited for its iteration and fetched", async () => {
    expect((await run(project, "up --detach")).stdout).toContain("The run goes on");
    const logs = project.start(["logs", "-f"]);
    await logs.waitFor("Working on slow-c");
    const stop = project.start(["stop"]);
    await logs.waitFor("Stopping after this iteration");
    await release(project, "slow-c");
    expect((await stop.exited).code).toBe(0);
    expect(await subjects(project)).toContain("Do slow-c");
    expect(await logs.exited).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("Go on with: sandbox up main"),
    });
    expect((await run(project, "logs --run 1")).stdout).toContain("Working on one");
  });

  test("outlives a closed pipe", async () => {
    const up = spawn(process.execPath, [assetPath("dist/cli.js"), "up"], {
      cwd: project.path,
      env: project.env,
      stdio: ["ignore", "pipe", "ignore"],
    });
    up.stdout.destroy();
    expect((await once(up, "exit"))[0]).toBe(141);
    const logs = project.start(["logs", "-f"]);
    await logs.waitFor("Working on slow-d");
    await release(project, "slow-d");
    expect((await logs.exited).stdout).toContain("Done: 5 of 5");
    expect(await subjects(project)).toContain("Do slow-d");
  });
});
