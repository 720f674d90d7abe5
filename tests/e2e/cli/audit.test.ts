import { afterAll, beforeAll, expect, test } from "vitest";
import { inDocker, projectWith, run } from "./project.js";

const findings = [
  { kind: "missing", task: "", title: "Export invoices", detail: "The spec asks for CSV." },
  { kind: "vague", task: "billing", title: "Name the currency", detail: "Euros or dollars?" },
];

let project;
beforeAll(async () => {
  project = await projectWith(["billing"], {
    files: { "spec.md": "Bill, and export.\n", "findings.json": { findings } },
  });
});
afterAll(() => project?.remove());

test("four reviewers' findings are merged, the backlog is left alone, and the sandbox is removed", async () => {
  const angles = ["consumers", "data-model", "integration-points", "tests"];
  expect(await project.json("audit", "--spec", "spec.md")).toEqual({
    complete: true,
    findings: findings.map((finding) => ({ ...finding, angles })),
  });
  expect(await project.git("status", "--porcelain")).toBe("");
  expect(await inDocker(project)).toEqual([]);
  expect(await project.git("for-each-ref", "refs/sandbox")).toBe("");
});

test("--write adds a missing task and a note, and only once", async () => {
  expect((await run(project, "audit --spec spec.md --write")).output).toMatch(/Missing: 1.*Vague: 1/s);
  expect((await project.json("tasks")).tasks).toMatchObject([
    { id: "billing", body: expect.stringContaining("Euros or dollars?") },
    { title: "Export invoices", status: "open" },
  ]);
  const written = project.read("PROGRESS.md");
  expect((await run(project, "audit --spec spec.md --write")).stderr).toContain("Added 0 tasks and 0 notes");
  expect(project.read("PROGRESS.md")).toBe(written);
  await project.git("checkout", "PROGRESS.md");
});

test("a reviewer without a verdict fails the audit, which shows the others' findings and writes nothing", async () => {
  project.write({ ramble: "" });
  await project.commit("Ramble");
  const { stdout, stderr } = await run(project, "audit --spec spec.md --write", 1);
  expect(stdout).toContain("Export invoices");
  expect(stderr).toContain("the audit is not complete");
  expect(await project.git("status", "--porcelain")).toBe("");
  expect(await inDocker(project)).toEqual([]);
});

test("Ctrl-C removes the sandbox too", async () => {
  project.configure({ template: "node-24", agent: { command: "sleep 600" } });
  const audit = project.start(["audit", "--spec", "spec.md"]);
  await expect.poll(async () => (await inDocker(project)).length, { timeout: 120_000 }).toBe(11);
  audit.kill("SIGINT");
  expect((await audit.exited).code).toBe(130);
  expect(await inDocker(project)).toEqual([]);
});

test("a missing specification is wrong usage", async () => {
  expect((await run(project, "audit --spec nowhere.md", 2)).stderr).toContain("nowhere.md");
});
