import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { hasImage } from "../../../src/engines/docker/client/images.js";
import { LABEL } from "../../../src/engines/docker/labels.js";
import { findLeftovers, findUnusedImages } from "../../../src/engines/docker/leftovers.js";
import { engine } from "../../support/docker.js";
import { startLocalGitHub } from "../../support/github/local.js";
import { REPOSITORY } from "../../support/github/state.js";
import { container, inDocker, inside, projectWith, run } from "./project.js";

const AGENT = `#!/bin/bash
cat >/dev/null
echo "Thoughts on $SANDBOX_TASK_ID" >>feedback.md
case $SANDBOX_TASK_ID in
  one) echo '{"dependencies": {"left-pad": "1"}}' >package.json ;;
  two) echo 2 >>guarded.txt ;;
  three) touch broken ;;
esac
echo "<promise>DONE</promise>"
`;

let project, github, env;
beforeAll(async () => {
  github = await startLocalGitHub();
  const config = { protect: ["guarded.txt"], limits: { attempts: 1 } };
  project = await projectWith(["one", "two", "three"], { config, files: { agent: AGENT, "guarded.txt": "1\n" } });
  await project.git("init", "--quiet", "--bare", "../remote.git");
  await project.git("remote", "add", "origin", `https://github.com/${REPOSITORY}.git`);
  await project.git("config", `url.${project.root}/remote.git.insteadOf`, `https://github.com/${REPOSITORY}.git`);
  await project.git("push", "--quiet", "origin", "main");
  project.write({
    "../github/sandbox/config.yaml": "network: { ca: ca.pem }\n",
    "../github/sandbox/ca.pem": github.ca,
  });
  const proxies = { HTTPS_PROXY: github.uri, https_proxy: github.uri, NO_PROXY: "", no_proxy: "" };
  env = { ...proxies, GH_TOKEN: github.state.token, XDG_CONFIG_HOME: join(project.root, "github") };
  expect((await run(project, "up", 3)).stdout).toContain("sandbox merge main");
  await inside(project, "touch unchecked.txt; git add unchecked.txt; git commit --quiet --message Unchecked");
});
afterAll(async () => {
  github?.stop();
  await project?.remove();
});

const pushed = () => project.git("-C", "../remote.git", "for-each-ref", "--format=%(objectname)", "refs/heads/sandbox");

test("pr pushes the checked commits and opens one draft, whose report it then replaces", async () => {
  expect((await run(project, "pr", 1, { env: { ...env, GH_TOKEN: "wrong" } })).stderr).toContain(
    "does not accept the token",
  );
  expect((await run(project, "pr --branch main", 2, { env })).stderr).toContain("main is a branch to merge into");
  expect(await pushed()).toBe("");

  github.state.faults.push({ match: "POST", times: 1, status: 502, after: true });
  const { stdout, stderr } = await run(project, "pr", 0, { env });
  expect(stdout).toContain(`https://github.com/${REPOSITORY}/pull/1`);
  expect(stderr).toMatch(/1 unchecked commit.*new dependency left-pad/s);
  expect(await pushed()).toBe(await project.git("rev-parse", "refs/sandbox/main/good"));
  const { issues } = github.state.repositories[REPOSITORY];
  const pull = { head: "sandbox/main", base: "main", draft: true };
  expect(issues).toMatchObject([{ title: "one, and 1 more task", body: expect.stringContaining("left-pad"), pull }]);

  const { body } = issues[0];
  Object.assign(issues[0], { title: "Mine", body: `Above\n${body.replace("left-pad", "stale")}\nBelow` });
  expect(JSON.parse((await run(project, "pr --json", 0, { env })).stdout)).toMatchObject({
    result: "updated",
    number: 1,
  });
  expect(issues).toMatchObject([{ title: "Mine", body: `Above\n${body}\nBelow` }]);

  const theirs = await project.git("commit-tree", "-p", "sandbox/main", "-m", "Theirs", "HEAD^{tree}");
  await project.git("push", "--quiet", "origin", `${theirs}:refs/heads/sandbox/main`);
  expect((await run(project, "pr", 1, { env })).stderr).toContain("has commits that this work does not");
  expect(await pushed()).toBe(theirs);
});

test("merge shows the flagged changes and asks, and prune spares the sandbox until all is merged", async () => {
  const asked = project.terminal(["merge"]);
  await asked.waitFor(/protected file guarded\.txt.*new dependency left-pad.*Merge\?/s);
  asked.type("\r");
  expect((await asked.exited).code).toBe(1);
  expect(await project.git("log", "--format=%s")).toBe("Start");

  expect(await project.json("prune", "--yes")).toEqual({
    items: [],
    spared: [{ name: "main", why: expect.stringContaining("not all merged") }],
  });
  await inside(project, "git reset --quiet --hard HEAD^");
  await run(project, "down");
  await project.git("switch", "--quiet", "sandbox/main");
  expect((await run(project, "prune --yes")).stdout).toMatch(/main stays: it has \d checked commits/);
  await project.git("switch", "--quiet", "main");

  project.write({ "PROGRESS.md": `${project.read("PROGRESS.md")}- [ ] mine\n` });
  expect((await run(project, "merge")).stdout).toMatch(
    /Merged \d checked commits of sandbox\/main into main.*blocked +three/s,
  );
  const statuses = "- [x] one\n- [x] two\n- [BLOCKED] three";
  expect([await project.git("show", "HEAD:PROGRESS.md"), project.read("PROGRESS.md")]).toEqual([
    statuses,
    `${statuses}\n- [ ] mine\n`,
  ]);
  expect(project.read("feedback.md").match(/Thoughts on \w+/g)).toHaveLength(3);
  expect(["package.json", "broken", "unchecked.txt"].filter((file) => existsSync(join(project.path, file)))).toEqual([
    "package.json",
  ]);
});

test("prune takes an image only by our name and label, and only if nothing needs it", async () => {
  const inUse = (await container(project).inspect()).Config.Image;
  const [ours, users] = [`sandbox-test-${project.id}`, `users-${project.id}`];
  const tag = "0123456789abcdef";
  for (const repo of [ours, users]) {
    await container(project, "proxy").commit({ repo, tag, comment: repo });
    onTestFinished(async () => {
      if (await hasImage(engine, `${repo}:${tag}`)) await engine.docker.getImage(`${repo}:${tag}`).remove();
    });
  }
  // The engine has other tests' images, so only this one's are removed.
  const found = (await findUnusedImages(engine)).filter(({ name }) => name === inUse || name.includes(project.id));
  expect(found).toMatchObject([{ name: `${ours}:${tag}` }]);
  await found[0].remove();
  expect(await hasImage(engine, `${ours}:${tag}`)).toBe(false);
});

test("prune takes a leftover, unless a sandbox has taken it over since it was listed", async () => {
  const Labels = { [LABEL.repository]: project.id, [LABEL.name]: "gone" };
  const [network, volume] = ["network", "state"].map((part) => `sandbox_${project.id}_gone_${part}`);
  await engine.docker.createNetwork({ Name: network, Internal: true, Labels });
  const users = await engine.docker.createNetwork({ Name: `users-${project.id}`, Internal: true, Labels });
  const [leftover, ...others] = await findLeftovers(engine, project.id, Date.now() + 3_600_000);
  await users.remove();
  expect([leftover.name, others]).toEqual([network, []]);
  await engine.docker.createVolume({ Name: volume, Labels });
  await expect(leftover.remove()).rejects.toThrow("in use again");
  await engine.docker.getVolume(volume).remove();
  expect(await inDocker(project)).toContain(network);
  await leftover.remove();
  expect(await inDocker(project)).not.toContain(network);
});

test("prune lists with sizes, removes nothing unasked and nothing unlabelled, and merge outlives it", async () => {
  const [stranger, demo] = ["main_backup", "scripted-model"].map((part) => `sandbox_${project.id}_${part}`);
  await engine.docker.createVolume({ Name: stranger });
  onTestFinished(() => engine.docker.getVolume(stranger).remove());
  const Labels = { [LABEL.repository]: project.id, [LABEL.name]: "main" };
  await engine.docker.createNetwork({ Name: demo, Internal: true, Labels });
  expect(await findLeftovers(engine, project.id)).toEqual([]);
  expect(await findLeftovers(engine, project.id, Date.now() + 3_600_000)).toMatchObject([
    { kind: "network", name: demo },
  ]);
  await project.git("update-ref", "refs/sandbox/main/kept/old", "HEAD^");

  const before = await inDocker(project);
  expect((await run(project, "prune", 2)).stderr).toMatch(
    /sandbox +main +[\d.]+ \wiB +stopped, and its work is merged.*--yes/s,
  );
  expect((await inDocker(project)).sort()).toEqual(before.sort());
  expect((await project.json("prune", "--yes")).items).toMatchObject([
    { kind: "sandbox", name: "main", removed: true },
    { kind: "ref", name: "refs/sandbox/main/kept/old", removed: true },
    // It held only a status, which the merge has brought.
    { kind: "ref", name: expect.stringContaining("refs/sandbox/main/kept/wip-"), removed: true },
  ]);
  expect(await inDocker(project)).toEqual([stranger]);
  expect(await project.git("log", "--glob=refs/sandbox/main/kept", "--format=%s")).toContain("Unchecked");
  expect(await project.json("merge")).toMatchObject({ result: "unchanged" });
  await project.git("reset", "--quiet", "--hard", "ORIG_HEAD");
  expect(await project.json("merge")).toMatchObject({ result: "merged", flagged: [{ path: "package.json" }] });
});
