import { createHash } from "node:crypto";
import { appendFileSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { objectPath } from "../../src/wire/lfs.js";
import { HELLO, HOSTS, SECRETS, testWalls, WALLS_CONFIG } from "../support/engines/wall-tests.js";
import { branchFiles, prd, scriptedAgent } from "../support/loop.js";
import { Project } from "../support/project.js";
import { Uplink } from "../support/uplink.js";
import { madeUpSecret, Origin } from "../support/walls/origin.js";

const PRIVATE = { carried: madeUpSecret(), personal: madeUpSecret() };
const VARIABLES = { ...SECRETS, HOOK_URL: `https://unlisted.test/hook/${madeUpSecret()}` };
const WORK = 'until test -e /tmp/go; do sleep 0.1; done; echo -n "$SANDBOX_TASK_ID" >"$SANDBOX_TASK_ID.psd"; finish';
const oid = (content: string) => createHash("sha256").update(content).digest("hex");
const stored = (content: string) => `.git/lfs/${objectPath(oid(content))}`;
/** Run by root, the tests hand the repository to a user who is neither root nor the agent. */
const OWNER = process.getuid() || 4321;

let uplink: Uplink;
let origin: Origin;
let project: Project;
let folder: string;

const nameOf = (which: string) => `${uplink.name}-${which}`;
const container = (service: string, which = "a") => `${nameOf(which)}-${service}-1`;
const partsOf = (which: string) => ({
  repository: project.id,
  agent: container("agent", which),
  proxy: container("proxy", which),
  network: `${nameOf(which)}_inside`,
});
const giveAway = () => execa("chown", ["-R", `${OWNER}`, project.path]);
const compose = (which: string, ...args: string[]) =>
  execa("docker", ["compose", "-p", nameOf(which), ...args], {
    ...{ cwd: folder, env: project.env, extendEnv: false },
    ...{ reject: false, all: true, stdin: "ignore", timeout: 120_000 },
  });
async function succeed(which: string, ...args: string[]) {
  const { failed, all } = await compose(which, ...args);
  if (failed) throw new Error(`${all}\n${(await compose(which, "logs")).all}`);
  return all;
}
const inShell = (which: string, line: string) => succeed(which, "exec", "-T", "control", "bash", "-c", line);
const asAgent = async (...argv: string[]) =>
  (await compose("a", "exec", "-T", "agent", "sandbox", "exec", "--", ...argv)).all;
const curl = (...args: string[]) => origin.during(() => asAgent("curl", "-sS", "-m", "4", ...args));

beforeAll(async () => {
  uplink = await Uplink.create();
  origin = await Origin.start(uplink, { hosts: HOSTS });
  project = await Project.create({
    uplink,
    files: {
      "agent.sh": scriptedAgent({ "*": WORK }),
      ".gitattributes": "*.psd filter=lfs -text\n",
      "art.psd": `version https://git-lfs.github.com/spec/v1\noid sha256:${oid("art")}\nsize 3\n`,
      "../lib/code": "library\n",
      "prd.json": prd(["A"]),
      ".gitignore": "key\n",
      key: PRIVATE.carried,
      "../home/.config/sandbox/config.yaml": `env: { MINE: ${PRIVATE.personal} }`,
    },
    config: {
      ...{ template: "node-24", agent: { command: "./agent.sh" }, checks: ["test -s key"], carry: ["key"] },
      ...{ setup: ["echo ready >/tmp/setup"], resources: { memory: "1g" }, ...WALLS_CONFIG },
      // A reviewer that is never called, so that the plan has a credential to try.
      review: { kind: "claude", every: 100 },
      notify: { urlFrom: "HOOK_URL" },
    },
  });
  project.write({ [stored("art")]: "art" });
  await project.git("init", "--quiet", "../lib");
  await project.git("-C", "../lib", "add", "code");
  await project.git("-C", "../lib", "commit", "--message", "Start");
  await project.git("-c", "protocol.file.allow=always", "submodule", "add", join(project.root, "lib"));
  await project.commit("Add a submodule");
  folder = join(project.root, "out");
  const { code, output } = await project.sandbox(["compose", "../out", "--trust"], { env: VARIABLES });
  expect(code, output).toBe(0);
});

afterAll(async () => {
  await Promise.all(["a", "b"].map((which) => compose(which, "down", "--volumes", "--timeout", "0")));
  await project?.remove();
  await uplink?.remove();
});

test("the folder has the project's image and allowlist, names its secrets, and holds none", async () => {
  expect(parse(project.read("../out/compose.yaml")).services.agent.image).toMatch(/^sandbox-node-24:\w+$/);
  expect(project.read("../out/allowlist")).toMatch(/^listed\.test$/m);
  expect(project.read("../out/.env.example").match(/^\w+=$/gm)).toEqual(
    Object.keys(VARIABLES).map((name) => `${name}=`),
  );
  const all = readdirSync(folder)
    .map((name) => project.read(`../out/${name}`))
    .join();
  const forms = Object.values({ ...VARIABLES, ...PRIVATE }).flatMap((text) => [
    text,
    btoa(text),
    btoa(`x-access-token:${text}`),
  ]);
  expect(forms.filter((text) => all.includes(text))).toEqual([]);
});

test("a folder with other files in it is left alone", async () => {
  const { code, stderr } = await project.sandbox(["compose", "."]);
  expect([code, stderr]).toEqual([2, expect.stringContaining("is not an empty folder")]);
  expect(await project.git("status", "--porcelain")).toBe("");
});

test("a missing secret stops the start, and is named", async () => {
  project.write({ "../out/.env": project.read("../out/.env.example") });
  expect((await compose("a", "up", "--detach", "--wait")).failed).toBe(true);
  expect((await compose("a", "logs", "control")).all).toContain("CLAUDE_CODE_OAUTH_TOKEN is not set");
});

test("two run at once, setup and the loop start from a shell, and the commits arrive with nobody watching", async () => {
  const filled = project.read("../out/.env").replace(/^(\w+)=$/gm, (_, name) => `${name}=${VARIABLES[name]}`);
  project.write({ "../out/.env": filled, "../out/refused.env": filled.replace("TOKEN=made-up", "TOKEN=status-401") });
  // As git checks a file out with this setting.
  await project.git("config", "core.autocrlf", "true");
  project.write({ "prd.json": JSON.stringify(prd(["A", "B"]), null, 2).replaceAll("\n", "\r\n") });
  appendFileSync(join(project.home, ".gitconfig"), "[safe]\ndirectory = *\n");
  await giveAway();
  await Promise.all(["a", "b"].map((which) => succeed(which, "up", "--detach", "--force-recreate")));

  const [, begun] = await Promise.all([inShell("a", "sandbox up --no-loop"), inShell("b", "sandbox up --detach")]);
  expect(`${begun}${(await compose("b", "logs", "control")).all}`).toContain("cannot have clean checks");
  expect(await asAgent("cat", "/tmp/setup", "lib/code", "art.psd")).toBe("ready\nlibrary\nart");
  expect(await inShell("b", "sandbox tell Hello --task B && sandbox up --detach --retry")).toMatch(
    /when an agent next starts on B.*prd.json has not changed.*none was reopened/s,
  );
  await succeed("b", "exec", "-T", "agent", "sandbox", "exec", "--", "touch", "/tmp/go");
  const branch = `sandbox/${nameOf("b")}`;
  await expect.poll(() => branchFiles(project, branch), { timeout: 120_000 }).toContain("B.psd");
  expect(await inShell("b", `sandbox logs ${nameOf("b")} -f`)).toMatch(/Hello.*Task B.*checked commits on sandbox/s);
  expect(project.read(stored("B"))).toBe("B");
  const backlog = await succeed("b", "exec", "-T", "agent", "sandbox", "exec", "--", "cat", "prd.json");
  expect([backlog.includes("Task B"), backlog.includes("\r")]).toEqual([true, false]);
  const posted = async () => (await origin.seen()).map(({ url }) => url);
  await expect.poll(posted, { timeout: 30_000 }).toContain(new URL(VARIABLES.HOOK_URL).pathname);
  expect(JSON.parse(await inShell("b", "sandbox status --json")).run.stopReason).toBe("done");
  expect(statSync(join(project.path, ".git/refs/heads", branch)).uid).toBe(OWNER);
  expect(await project.git("diff", "--name-only", "--ignore-submodules")).toBe("prd.json");
  const health = () => succeed("a", "ps", "--format", "{{.Health}}");
  await expect.poll(health, { timeout: 30_000 }).toBe("healthy\nhealthy\nhealthy");
});

test("the clone follows the repository's branch, and `fetch` brings what is uncommitted", async () => {
  project.write({ news: "news" });
  await project.commit("News");
  await giveAway();
  expect(await inShell("a", "sandbox up --no-loop")).toContain("brought up to date with main: 1 new commit");
  await asAgent("cp", "news", "loose");
  await inShell("a", "sandbox fetch");
  expect(await branchFiles(project, `refs/sandbox/${nameOf("a")}/wip`)).toContain("loose");
});

test("a shell in the wrong container is told the right one", async () => {
  expect((await compose("a", "exec", "-T", "agent", "sandbox", "up")).all).toContain(`-p ${nameOf("a")} exec control`);
  expect((await compose("a", "exec", "-T", "control", "sandbox", "shell")).all).toContain("exec agent sandbox shell");
});

testWalls(() => ({
  ...{ uplink, origin, project, one: partsOf("b"), two: partsOf("a"), others: [container("control", "b")] },
  printed: async () => [await inShell("b", "sandbox logs; sandbox status --json")],
  async repair() {
    const { exitCode, all } = await compose("b", "exec", "-T", "control", "sandbox", "up");
    expect([exitCode, all]).toEqual([1, expect.stringMatching(/proxy down.*docker compose up/s)]);
    await succeed("b", "up", "--detach");
  },
}));

describe("the proxy", () => {
  test("takes an edited allowlist when it restarts, and stays shut on a wrong one", async () => {
    const allowlist = project.read("../out/allowlist");
    project.write({ "../out/allowlist": `*\n${allowlist}` });
    await succeed("a", "restart", "proxy");
    await expect.poll(() => succeed("a", "logs", "control"), { timeout: 30_000 }).toContain("allowlist, line 1");
    expect((await curl("https://listed.test/")).seen).toEqual([]);

    project.write({ "../out/allowlist": `${allowlist}unlisted.test  # new\n` });
    await succeed("a", "restart", "proxy");
    await expect.poll(async () => (await curl("https://unlisted.test/")).result, { timeout: 30_000 }).toContain(HELLO);
  });

  test("finds a wrong credential before the run", async () => {
    await succeed("a", "--env-file", "refused.env", "up", "--detach", "--force-recreate");
    const { exitCode, all } = await compose("a", "exec", "-T", "control", "sandbox", "up");
    expect([exitCode, all]).toEqual([
      1,
      expect.stringMatching(/refuses the credential in CLAUDE_CODE_OAUTH_TOKEN.*\.env/s),
    ]);
  });
});

test("a commit that the repository refuses does not hold back the checked ones", async () => {
  const branch = `sandbox/${nameOf("b")}`;
  await project.git("branch", "--delete", "--force", branch);
  await giveAway();
  const commit = "git cat-file commit HEAD | sed '/^author/s/ </</' | git hash-object -t commit -w --literally --stdin";
  await succeed("b", "exec", "-T", "agent", "sandbox", "exec", "--", "bash", "-c", `git update-ref HEAD $(${commit})`);
  const { exitCode, all } = await compose("b", "exec", "-T", "control", "sandbox", "fetch");
  expect(exitCode, all).toBe(0);
  const head = await project.git("log", "-1", "--format=%s", `refs/${branch}/head`);
  expect(head).toMatch(/^Keep the files of \w+, which git refuses to fetch$/);
  expect(await branchFiles(project, branch)).toContain("B.psd");
});
