import { afterAll, beforeAll, expect, test } from "vitest";
import { engine } from "../../support/docker.js";
import { CONFIG, checklist, container, inDocker, inside, projectWith, release, run, subjects } from "./project.js";

let project;
beforeAll(async () => {
  const files = { "doc/other.md": checklist("a", "b", "c"), "doc/slow.md": checklist("slow-two") };
  project = await projectWith(["slow-one"], { files });
});
afterAll(() => project?.remove());

test("two ups at once make one sandbox", async () => {
  await Promise.all([run(project, "up --no-loop"), run(project, "up --no-loop")]);
  expect(await project.json("ls")).toMatchObject([{ name: "main", state: "idle", run: null }]);
  expect(await inDocker(project)).toHaveLength(16);
});

test("limits are on by default and sized from the engine, and root has three capabilities", async () => {
  const [{ HostConfig }, { MemTotal }] = await Promise.all([container(project).inspect(), engine.docker.info()]);
  expect(HostConfig.Memory).toBeGreaterThan(MemTotal * 0.8);
  expect(HostConfig.Memory).toBeLessThan(MemTotal);
  expect(HostConfig.PidsLimit).toBeGreaterThanOrEqual(4096);
  expect(HostConfig).toMatchObject({ Init: true, CapDrop: ["ALL"], SecurityOpt: ["no-new-privileges"] });
  expect(HostConfig.CapAdd.map((name) => name.replace("CAP_", "")).sort()).toEqual(["KILL", "SETGID", "SETUID"]);
});

test("exec passes on arguments, input, both outputs and the exit status", async () => {
  const script = 'echo "$(whoami) $PWD $1 $2"; wc -c; echo oops >&2; exit 7';
  const input = "é".repeat(500_000);
  const outcome = await run(project, ["exec", "--", "sh", "-c", script, "sh", "--name", "$(x) y"], 7, { input });
  expect(outcome).toMatchObject({ stdout: "agent /workspace --name $(x) y\n1000000\n", stderr: "oops\n" });
  await run(project, "exec --name main -- no-such-program", 127);
  expect(await run(project, "exec -- true", 0, { input })).toMatchObject({ output: "" });
});

test("shell is a real terminal that resizes, takes Ctrl-C and passes on its exit status", async () => {
  const shell = project.terminal(["shell"]);
  await shell.waitFor("/workspace$");
  shell.type("stty size\r");
  await shell.waitFor("40 120");
  shell.type("until [[ $(stty size) == '30 90' ]]; do sleep 0.1; done; sh -c 'echo re$0; exec sleep 600' sized\r");
  shell.resize(90, 30);
  await shell.waitFor("resized");
  shell.type("\x03");
  await shell.waitFor(/\^C.*\$ $/s);
  shell.type("exit 5\r");
  expect((await shell.exited).code).toBe(5);
});

test("an unchanged sandbox is left alone; a changed setting re-creates the container and keeps its files", async () => {
  await inside(project, "echo kept | tee note.txt ~/note.txt /data/note.txt");
  const { Id } = await container(project).inspect();
  await run(project, "up --no-loop");
  expect((await container(project).inspect()).Id).toBe(Id);

  project.configure({ ...CONFIG, resources: { memory: "1g" } });
  expect((await run(project, "up --no-loop")).stderr).toContain("re-creating the container");
  expect((await container(project).inspect()).HostConfig.Memory).toBe(2 ** 30);
  expect(await inside(project, "cat note.txt ~/note.txt /data/note.txt; rm note.txt")).toBe("kept\nkept\nkept");
});

test("a failing setup shows its step and log, and the next up finds the same sandbox", async () => {
  project.configure({ ...CONFIG, resources: { memory: "1g" }, setup: ["echo no such table; exit 4"] });
  expect((await run(project, "up --no-loop", 1)).stderr).toMatch(
    /error: setup step .* failed.*\n +no such table.*sandbox shell main/s,
  );
  expect((await run(project, "up --detach", 1)).stderr).toMatch(/error: setup step .* failed.*\n +no such table/s);
  project.configure({ ...CONFIG, resources: { memory: "1g" } });
  await run(project, "up --no-loop");
  expect(await inside(project, "cat ~/note.txt")).toBe("kept");
});

test("two named sandboxes run at once from one branch, and rm must then name one", async () => {
  await Promise.all([run(project, "up --detach"), run(project, "up --name second --detach --tasks doc/slow.md")]);
  expect(await project.json("ls")).toMatchObject([
    { name: "main", state: "running" },
    { name: "second", state: "running" },
  ]);
  expect((await run(project, "rm", 2)).stderr).toMatch(/several sandboxes\n +main\n +second/);

  const logs = project.start(["logs", "second", "-f"]);
  await release(project, "slow-two", "second");
  await logs.exited;
  expect(await subjects(project, "sandbox/second")).toContain("Do slow-two");
  expect((await project.status("main")).state).toBe("running");
});

test("a changed setting does not touch the container during a run, and stop --now ends that", async () => {
  const { Id } = await container(project).inspect();
  project.configure({ ...CONFIG, resources: { memory: "2g" } });
  expect((await run(project, "up --detach --max-iterations 9")).stderr).toContain("this run keeps");
  expect((await run(project, "up --detach --max-iterations 9")).stderr).not.toContain("this run keeps");
  expect((await container(project).inspect()).Id).toBe(Id);
  await run(project, "stop main --now");
  expect(await project.status("main")).toMatchObject({ state: "idle", run: { stopReason: "stopped" } });
});

test("up remembers the backlog and the limits, even without its container, but not --only", async () => {
  await run(project, "up second --tasks other.md --max-iterations 1 --only b", 0, { cwd: "doc" });
  await container(project, "agent", "second").remove({ force: true });
  const { stderr } = await run(project, "up second", 3);
  expect(stderr).toContain("remembered from before: --tasks doc/other.md --max-iterations 1");
  const { run: last } = await project.status("second");
  expect(last).toMatchObject({
    stopReason: "iterations",
    tasks: [{ status: "done" }, { status: "done" }, { status: "open" }],
  });
  // Each of the three runs' commits has come back, as it was made.
  expect(await subjects(project, "sandbox/second")).toMatch(/Do a.*Do b.*Do slow-two/s);
  expect(await project.git("rev-parse", "sandbox/second")).toBe(await inside(project, "git rev-parse HEAD", "second"));

  await run(project, "up second --no-loop --forget --max-turns 7", 0);
  expect((await run(project, "up second --dry-run", 0)).stderr).toContain("remembered from before: --max-turns 7\n");
});
