import { expect, it } from "vitest";
import { reloadBacklog } from "../../../src/controller/load/backlog.js";
import { readRequest } from "../../../src/controller/load/request.js";
import { makePlan } from "../../../src/controller/plan/plan.js";
import { ENGINE, link, load, projectWith, refusalOf, TASKS, textOf } from "./planning.js";

it("a plan is plain data with no credential, and the secrets hold them all", async () => {
  const config = {
    secrets: { MY_TOKEN: { host: "far.example" } },
    notify: [{ urlFrom: "HOOK" }],
    github: { access: "read", repository: "ann/app" },
  };
  const project = await projectWith({ ...TASKS, "sandbox.yaml": config });
  const env = {
    ...project.env,
    ANTHROPIC_API_KEY: "real-1",
    MY_TOKEN: "real-2",
    GH_TOKEN: "real-3",
    HOOK: "https://hooks.example/real-4",
    https_proxy: "http://ann:real-5@proxy.example:8080",
  };
  const loaded = await load(project, {}, { env });
  const plan = makePlan(loaded, ENGINE);
  expect(new Set(JSON.stringify(loaded.secrets).match(/real-\d/g)).size).toBe(5);
  expect(JSON.stringify(plan)).not.toMatch(/real-\d/);
  expect(JSON.parse(JSON.stringify(plan))).toEqual(plan);
});

it("a plan is sized from the engine, and needs neither the repository nor a second load", async () => {
  const project = await projectWith({ ...TASKS, "sandbox.yaml": "resources: {cpus: 3}\nruntime: runsc" });
  const loaded = await load(project);
  const plan = makePlan(loaded, ENGINE);
  await project.remove();

  expect(plan.sandbox.agent).toMatchObject({ image: loaded.images.agent.tag, limits: { cpus: 3, runtime: "runsc" } });
  const small = makePlan(loaded, { ...ENGINE, cpus: 2 });
  expect(small.sandbox.agent.limits.cpus).toBe(2);
  expect(small.notices.at(-1)).toMatchObject({ text: "resources.cpus is 3, but the engine has only 2" });
  expect(() => makePlan(loaded, { ...ENGINE, runtimes: ["runc"] })).toThrow('no runtime "runsc"');
  expect(makePlan(loaded, ENGINE)).toEqual(plan);
});

it("a watched backlog is reloaded without a credential, and a new link in it needs approval", async () => {
  const project = await projectWith({ ...TASKS, ".gitignore": "private\n", "sandbox.yaml": "tasks: TODO.md" });
  const env = { ...project.env, ANTHROPIC_API_KEY: "" };
  const given = { cwd: project.path, env, flags: {}, approve: async () => false, emit: () => undefined };
  const request = await readRequest(given);
  project.write({ "TODO.md": "- [ ] Add a form\n", "private/notes.md": "- [ ] Call the bank\n" });
  expect(textOf((await reloadBacklog(request))?.source.files[0])).toBe("- [ ] Add a form\n");

  link(project, "NEXT.md", "private/notes.md");
  project.write({ "sandbox.yaml": "tasks: NEXT.md" });
  expect(await refusalOf(reloadBacklog(request))).toContain('"private/notes.md"');
});
