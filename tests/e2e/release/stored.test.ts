// The samples were written by the release in the night of night.ts.
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import type { Project } from "../../support/project.js";
import { CHECKOUT } from "../../support/release.js";
import { Uplink } from "../../support/uplink.js";
import { madeUpSecret, Origin } from "../../support/walls/origin.js";
import { inside, run, subjects } from "../cli/project.js";
import { CONFIG, nightProject } from "./night.js";

const sample = (path: string) => join(CHECKOUT, "tests/fixtures/stored", path);
const sampleJson = (path: string) => JSON.parse(readFileSync(sample(path), "utf8"));

/** A repository at the commit that the sample's sandbox started from, with that sandbox's volumes and nothing else. */
async function restoreSandbox(project: Project) {
  const unpacked = join(project.root, "unpacked");
  mkdirSync(unpacked);
  await execa("tar", ["-xzf", sample("sandbox-v1/workspace.tar.gz"), "--no-same-owner", "-C", unpacked]);
  await project.git("fetch", "--quiet", join(unpacked, "workspace"), "sandbox/main");
  await project.git("reset", "--quiet", "--hard", sampleJson("sandbox-v1/state/workspace.json").base);
  await run(project, "ls");

  const prefix = `sandbox_${project.id}`;
  for (const [name, recorded] of Object.entries<object>(sampleJson("sandbox-v1/volumes.json"))) {
    const labels = Object.entries({ ...recorded, "sandbox.repository": project.id }).map((pair) => pair.join("="));
    const volume = name.replace(/^sandbox_[0-9a-f]+/, prefix);
    await execa("docker", ["volume", "create", ...labels.flatMap((label) => ["--label", label]), volume]);
  }
  const mounts = ["state", "workspace"].flatMap((part) => ["--volume", `${prefix}_main_${part}:/${part}`]);
  const unpack = (input: Uint8Array, line: string) =>
    execa("docker", ["run", "--rm", "-i", "--network=none", ...mounts, "node:24-trixie-slim", "sh", "-c", line], {
      input,
    });
  const state = await execa("tar", ["-c", "-C", sample("sandbox-v1"), "state"], { encoding: "buffer" });
  await unpack(state.stdout, "tar -x --no-same-owner -C / && chmod 700 /state");
  await unpack(readFileSync(sample("sandbox-v1/workspace.tar.gz")), "tar -xz --numeric-owner -C /");
}

test("a sandbox that the release stored opens whole, and its next run goes on from there", async () => {
  const project = await nightProject();
  onTestFinished(() => project.remove());
  await restoreSandbox(project);
  const { tasks, good } = sampleJson("sandbox-v1/state/summary.json");
  expect((await project.status()).run).toMatchObject({ number: 1, stopReason: "blocked", good, tasks });

  const { stderr } = await run(project, "up --no-loop --trust");
  expect(stderr).toContain("remembered from before: --tasks work.json --max-iterations 9");

  // Only the backup has the commits now.
  await inside(project, "rm -rf .git");
  await run(project, "up", 3);
  expect((await project.status()).run).toMatchObject({
    number: 2,
    iterations: 0,
    good,
    tasks: [{ status: "done" }, { status: "blocked" }, { status: "open" }],
  });
  expect(await subjects(project)).toContain("Do A");
  expect(await project.json("merge")).toMatchObject({ result: "merged", notes: 2 });
  expect(JSON.parse(project.read("work.json")).userStories[0].passes).toBe(true);
  expect(project.read("feedback.md")).toContain("Thoughts on A");
});

test("today's Compose programs run the plan.json that the release wrote, and try its credential", async () => {
  const uplink = await Uplink.create();
  onTestFinished(() => uplink.remove());
  const origin = await Origin.start(uplink, { hosts: ["api.anthropic.com"] });
  const project = await nightProject();
  onTestFinished(() => project.remove());
  project.configure({ ...CONFIG, tasks: "work.json", review: { kind: "claude" }, network: { uplink: uplink.name } });
  await run(project, "compose ../out --trust");

  // The stand-in for the model's API has a CA of its own in each test run.
  const plan = sampleJson("compose-v1/plan.json");
  const token = madeUpSecret();
  project.write({
    "../out/plan.json": { ...plan, policy: { ...plan.policy, cas: [uplink.ca] } },
    "../out/.env": project.read("../out/.env.example").replace(/^(CLAUDE_CODE_OAUTH_TOKEN=)$/m, `$1${token}`),
  });
  const options = { cwd: join(project.root, "out"), env: project.env, extendEnv: false, all: true, reject: false };
  const compose = (...args: string[]) => execa("docker", ["compose", "-p", uplink.name, ...args], options);
  onTestFinished(async () => void (await compose("down", "--volumes", "--timeout", "0")));
  const started = await compose("up", "--detach", "--wait");
  expect(started.exitCode, started.all).toBe(0);

  const { result, seen } = await origin.during(() => compose("exec", "-T", "control", "sandbox", "up"));
  expect(result.exitCode, result.all).toBe(3);
  expect(seen).toMatchObject([{ url: "/v1/messages", headers: { authorization: `Bearer ${token}` } }]);
  expect(await subjects(project, `sandbox/${uplink.name}`)).toContain("Do A");
});
