import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Project } from "../../support/project.js";
import { CHECKOUT } from "../../support/release.js";

const SAMPLE = join(CHECKOUT, "tests/fixtures/stored/repository-v1");

test("the id and the approvals that the release kept in a repository still hold", async () => {
  const config = { template: "node-24", agent: { command: "true" }, network: { allow: ["allowed.test"] } };
  const project = await Project.create({ files: { "PROGRESS.md": "- [ ] One\n" }, config });
  // No sandbox is made, so there is nothing to remove from an engine.
  onTestFinished(() => rmSync(project.root, { recursive: true }));
  const dryRun = async () => {
    const env = { DOCKER_HOST: `unix://${join(project.root, "no-engine.sock")}` };
    const { code, output } = await project.sandbox(["up", "--dry-run"], { env });
    expect(code, output).toBe(0);
    return output;
  };
  expect(await dryRun()).toMatch(/needs your approval.*allowed\.test/);

  cpSync(SAMPLE, join(project.path, ".git/sandbox"), { recursive: true });
  expect(await dryRun()).not.toContain("needs your approval");
  expect(project.id).toBe(readFileSync(join(SAMPLE, "id"), "utf8").trim());
});
