import { randomUUID } from "node:crypto";
import { cpSync, renameSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { engine } from "../../support/docker.js";
import { startLocalGitHub } from "../../support/github/local.js";
import { REPOSITORY } from "../../support/github/state.js";
import { CONFIG, checklist, container, inDocker, inside, projectWith, release, run, subjects } from "./project.js";

/** What was uncommitted in the first test has since been committed and merged. */
const SPENT_SNAPSHOT = { kind: "ref", name: expect.stringContaining("refs/sandbox/main/kept/wip-") };

let project, github;
beforeAll(async () => {
  github = await startLocalGitHub();
  // The layer gives this sandbox an image that no other test uses.
  const files = { "own/Dockerfile": `ENV OWN=${randomUUID()}\n`, "WORK.md": checklist("noisy-one", "slow-two") };
  project = await projectWith([], { config: { layers: ["./own"] }, files });
  await project.git("rm", "--quiet", "PROGRESS.md");
  await project.commit("Leave only a backlog that has to be named");
});
afterAll(async () => {
  await github?.stop();
  await project?.remove();
});

/** What `docker system prune -a` does to a stopped sandbox. The engine is shared, so it is done to this one alone. */
async function pruneEngine({ image }: { image: boolean }) {
  const { Config } = await container(project).inspect();
  await Promise.all(["agent", "checker", "proxy"].map((part) => container(project, part).remove({ force: true })));
  await engine.docker.getNetwork(`sandbox_${project.id}_main_network`).remove();
  if (image) await engine.docker.getImage(Config.Image).remove();
}

test("with only the volumes left and a broken config, the work and the logs can still be had", async () => {
  await run(project, "up --tasks WORK.md --detach --trust");
  await inside(project, "until test -e slow-two.txt; do sleep 0.1; done");
  await pruneEngine({ image: true });
  project.write({ "sandbox.yaml": "agent: [" });

  const status = await project.status();
  expect(status).toMatchObject({ state: "interrupted", denials: [{ host: "denied.example" }] });
  expect(await project.json("ls")).toMatchObject([{ name: "main", run: { backlog: "WORK.md" } }]);
  expect((await run(project, "logs")).stdout).toContain("Working on slow-two");
  expect((await run(project, "logs --proxy")).stdout).toContain("denied.example");
  expect(await project.json("denied")).toMatchObject([{ host: "denied.example" }]);
  expect((await run(project, "exec -- true", 1)).stderr).toContain("sandbox up main --no-loop");
  await run(project, "fetch");
  expect(await subjects(project)).toContain("Do noisy-one");
  expect(await project.git("show", "refs/sandbox/main/wip:slow-two.txt")).toBe("slow-two");
  expect((await run(project, "report")).stdout).toContain("noisy-one");
  expect((await project.json("prune", "--dry-run")).spared).toEqual([
    { name: "main", why: expect.stringContaining("not all merged") },
  ]);
  await run(project, "down");

  await project.git("init", "--quiet", "--bare", "../remote.git");
  await project.git("remote", "add", "origin", `https://github.com/${REPOSITORY}.git`);
  await project.git("config", `url.${project.root}/remote.git.insteadOf`, `https://github.com/${REPOSITORY}.git`);
  await project.git("push", "--quiet", "origin", "main");
  project.write({ "../ca.pem": github.ca });
  const env = { HTTPS_PROXY: github.uri, GH_TOKEN: github.state.token, NODE_EXTRA_CA_CERTS: `${project.root}/ca.pem` };
  expect(JSON.parse((await run(project, "pr --json", 0, { env })).stdout)).toMatchObject({ result: "opened" });
  expect(await project.json("merge", "--dry-run")).toMatchObject({ name: "main" });
});

test("with Docker off, up says so, and does not blame the backlog that a remembered flag names", async () => {
  project.configure(CONFIG);
  const env = { DOCKER_HOST: `unix://${join(project.root, "no-engine.sock")}` };
  expect((await run(project, "up", 1, { env })).stderr).toMatch(/^error: no Docker engine answers/);
});

test("up resumes the run on another image, with the flags that it remembers", async () => {
  const { stderr } = await run(project, "up --detach");
  expect(stderr).toContain("remembered from before: --tasks WORK.md");
  await release(project, "slow-two");
  await run(project, "logs -f");
  expect((await project.status()).run).toMatchObject({ number: 1, stopReason: "done" });
  await pruneEngine({ image: false });
  await project.commit("Drop the layer");
  expect(await project.json("merge", "--yes")).toMatchObject({ result: "merged" });
  expect(project.read("WORK.md")).not.toContain("[ ]");
});

test("a copy of the folder does not remove the original's sandbox unawares, and a moved folder finds its own", async () => {
  const copy = { cwd: "../copy" };
  cpSync(project.path, join(project.root, "copy"), { recursive: true });
  const asked = await project.terminal(["rm"], copy).exited;
  expect([asked.code, asked.output]).toEqual([2, expect.stringContaining(`main was made in ${project.path}`)]);
  await run(project, "rm --only-own", 2, copy);
  expect(JSON.parse((await run(project, "prune --yes --json", 0, copy)).stdout)).toMatchObject({
    items: [SPENT_SNAPSHOT],
    spared: [{ why: expect.stringContaining(project.path) }],
  });

  const moved = join(project.root, "moved");
  renameSync(project.path, moved);
  const listed = await project.sandbox(["prune", "--dry-run", "--json"], { cwd: "../moved" });
  renameSync(moved, project.path);
  expect(JSON.parse(listed.stdout)).toMatchObject({
    items: [{ kind: "sandbox", name: "main" }, SPENT_SNAPSHOT],
    spared: [],
  });

  await project.git("branch", "--delete", "--force", "sandbox/main");
  expect((await run(project, "rm", 0, copy)).stderr).toContain(`warning: main was made in ${project.path}`);
  expect(await subjects(project)).toContain("Do slow-two");
  expect(await inDocker(project)).toEqual([]);
});

test("prune takes the claims that no sandbox holds, and the ref that an audit has left", async () => {
  const Name = `sandbox_${project.id}_claims`;
  const Labels = { "sandbox.repository": project.id, "sandbox.format": "1", "sandbox.part": "claims" };
  await engine.docker.createVolume({ Name, Labels });
  await project.git("update-ref", "refs/sandbox/audit-0a1b2c/base", "HEAD");
  expect((await project.json("prune", "--yes")).items).toMatchObject([
    { kind: "volume", name: Name, removed: true },
    { kind: "ref", name: "refs/sandbox/audit-0a1b2c/base", removed: true },
    SPENT_SNAPSHOT,
  ]);
  expect(await inDocker(project)).toEqual([]);
});
