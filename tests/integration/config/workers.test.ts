import { expect, it } from "vitest";
import { memberLink } from "../../../src/controller/sandbox/ensure.js";
import { describeFlags } from "../../../src/controller/store/remembered-flags.js";
import { AUDIT, loopOf, planOf, projectWith, refusalOf, TASKS } from "./planning.js";

const GIB = 2 ** 30;
const configured = (config: object, files = TASKS) => projectWith({ ...files, "sandbox.yaml": config });
const texts = ({ notices }) => notices.map(({ text }) => text).join("\n");

it("by default there is one worker and a checker, and each has the whole of the limits", async () => {
  const plan = await planOf(await configured({ resources: { memory: "6g", cpus: 3 } }));
  expect(plan.sandbox).toMatchObject({ members: ["checker"], agent: { limits: { memory: 6 * GIB, cpus: 3 } } });
  expect(plan.run.work.policy).toMatchObject({ parallel: undefined, limits: { conflicts: 5 } });
  expect(texts(plan)).not.toContain("clean checks");
});

it("several workers and the checker share the memory and the cores, and the flag overrides the file", async () => {
  const project = await configured({ parallel: 2, resources: { memory: "6g", cpus: 3 } });
  const plan = await planOf(project);
  expect(plan.sandbox).toMatchObject({ members: [2, "checker"], memory: 6 * GIB });
  expect(plan.sandbox.agent.limits).toMatchObject({ memory: 2 * GIB, cpus: 1 });
  expect(texts(plan)).toMatch(/2 workers and the checker get 2.* of memory each/);
  expect((await loopOf(project, { parallel: 3 })).policy.parallel).toBe(3);
  expect((await planOf(project, { parallel: 3, loop: false })).sandbox.members).toEqual([2, 3, "checker"]);
  expect((await planOf(project, {}, AUDIT)).sandbox.members).toEqual([]);
  expect(describeFlags({ parallel: 3 })).toBe("--parallel 3");
});

it("more workers than a sandbox or its memory can hold are refused", async () => {
  const project = await configured({ resources: { memory: "1g" } });
  expect(await refusalOf(planOf(project, { parallel: 17 }))).toMatch(/--parallel.*16/);
  expect(await refusalOf(planOf(project, { parallel: 4 }))).toContain("Lower --parallel");
  expect((await planOf(project, { parallel: 3 })).sandbox.agent.limits.memory).toBe(GIB / 4);
  expect(await refusalOf(planOf(await configured({ parallel: 0 })))).toContain("parallel");
});

it.each([
  ["--mount", { mount: true }, {}],
  ["Compose", {}, { mode: "export" }],
])("with %s there is one worker and no checker, and the user is told", async (what, flags, options) => {
  const project = await configured({ parallel: 2 });
  expect(await refusalOf(planOf(project, flags, options))).toMatch(new RegExp(`${what}.* has one worker`));
  const plan = await planOf(project, { ...flags, parallel: 1 }, options);
  expect(plan.sandbox.members).toEqual([]);
  expect(texts(plan)).toContain("cannot have clean checks");
});

it("a prompt gets one worker, whatever is asked for", async () => {
  const plan = await planOf(await configured({ parallel: 3, tasks: "none", prompt: "ask.md" }, { "ask.md": "Tidy." }));
  expect([plan.sandbox.members, plan.run.work.policy.parallel]).toEqual([["checker"], undefined]);
  expect(texts(plan)).toContain("one worker takes it, and not 3");
});

it("a check can ask for the workspace, and lost races have a limit of their own", async () => {
  const checks = ["true", { run: "false", in: "workspace" }];
  const loop = await loopOf(await configured({ checks, limits: { conflicts: 2 } }));
  expect([loop.checks.map((check) => check.in), loop.policy.limits.conflicts]).toEqual([[undefined, "workspace"], 2]);
  expect(await refusalOf(planOf(await configured({ checks: [{ run: "true", in: "home" }] })))).toContain("workspace");
});

it("each member has a secret of its own, which stays the same and does not hold the token", () => {
  const secretOf = (member, token = "abc123") => memberLink({ member, address: "10.213.0.4" }, token).secret;
  const secrets = [secretOf(2), secretOf(3), secretOf("checker"), secretOf(2, "def456")];
  expect([new Set(secrets).size, secretOf(2), secrets.join().includes("abc123")]).toEqual([4, secrets[0], false]);
});
