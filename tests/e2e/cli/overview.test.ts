import { afterAll, beforeAll, expect, test } from "vitest";
import { engine } from "../../support/docker.js";
import { loopProject } from "../../support/loop.js";
import type { Project } from "../../support/project.js";
import { container, inDocker, inside, run } from "./project.js";

const AGENT = {
  a: "touch a; save a; finish",
  b: "touch ~/begun; until test -e ~/go; do sleep 0.1; done; touch b; save b; finish",
};
const LIMIT = 512 * 2 ** 20;

let project: Project;
beforeAll(async () => {
  project = await loopProject(AGENT, { config: { resources: { memory: "512m" } } });
});
afterAll(() => project?.remove());

test("two ups at once give one sandbox and one run, which ls shows at its task", async () => {
  const both = await Promise.all([run(project, "up --detach"), run(project, "up --detach")]);
  expect(both.filter(({ stderr }) => stderr.includes("a run is going on"))).toHaveLength(1);
  await inside(project, "until test -e ~/begun; do sleep 0.1; done");
  expect((await inDocker(project)).filter((name) => name.endsWith("_agent"))).toHaveLength(1);
  expect(await project.json("ls")).toMatchObject([{ name: "main", run: { number: 1, currentTask: "b" } }]);
  expect((await run(project, "ls")).stdout).toMatch(/^main +sandbox\/main +running +b +1\/2 +- +\d+[sm] /m);
});

test("ls --all works outside a repository, and says where each sandbox is from", async () => {
  await run(project, "ls", 2, { cwd: "../home" });
  const { stdout } = await run(project, "ls --all", 0, { cwd: "../home" });
  expect(stdout.split("\n").find((row) => row.endsWith(project.path))).toMatch(/^main .* running +b +1\/2/);
});

test("status shows memory, out-of-memory kills, denials and the commits that are not fetched", async () => {
  await run(project, "fetch");
  const before = await project.status();
  expect(before).toMatchObject({ memory: { limit: LIMIT }, oomKills: 0, denials: [], unfetched: 0 });
  expect(before.memory.used).toBeGreaterThan(2 ** 20);

  // The limit was seen to hold just above, and the hog ends at twice that.
  const hog = `choom -n 1000 -- node -e 'Buffer.alloc(${2 * LIMIT}, 1)'`;
  await inside(
    project,
    `curl -s https://refused.test/; curl -s https://refused.test/; ${hog}; git commit --allow-empty -m x`,
  );
  expect(await project.status()).toMatchObject({
    oomKills: 1,
    denials: [{ host: "refused.test", count: 2 }],
    unfetched: 1,
  });
  expect((await run(project, "status")).stdout).toMatch(
    /memory: .* of 512 MiB\n.*1 kill\. Raise resources\.memory.*\n.*refused\.test \(2\).*\n.*not fetched yet: 1 commit/,
  );
});

test("a sandbox that was stopped behind our back still says what was denied and not fetched", async () => {
  await inside(project, "touch ~/go");
  await expect.poll(async () => (await project.json("ls"))[0].state, { timeout: 60_000, interval: 300 }).toBe("idle");
  await Promise.all(["agent", "checker", "proxy"].map((part) => container(project, part).kill()));
  await container(project).wait();
  const status = await project.status();
  expect(status).toMatchObject({ state: "stopped", memory: null, denials: [{ count: 2 }] });

  const before = await project.git("rev-parse", "sandbox/main");
  await run(project, "fetch");
  expect(status.unfetched).toBeGreaterThan(1);
  expect(status.unfetched).toBe(Number(await project.git("rev-list", "--count", `${before}..sandbox/main`)));
});

test("two ups at once give one run even if that is over at once; an idle neighbour gets no warning", async () => {
  const other = await engine.docker.createContainer({
    Image: (await container(project).inspect()).Image,
    Cmd: ["sleep", "300"],
    Labels: { "sandbox.repository": project.id, "sandbox.name": "greedy", "sandbox.part": "agent" },
    HostConfig: { NetworkMode: "none", Memory: (await engine.docker.info()).MemTotal },
  });
  await other.start();
  project.configure({ template: "node-24", agent: { command: "./agent.sh" }, setup: ["false"] });
  const both = await Promise.all([run(project, "up", 1), run(project, "up", 1)]);
  expect((await project.status()).run).toMatchObject({ number: 2, stopReason: "error" });
  expect(both.map(({ stderr }) => stderr).join()).not.toContain("memory");
});
