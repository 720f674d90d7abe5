import { readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { checkOutput, writeOutput } from "../../src/controller/draft/output.js";
import { openRepository } from "../../src/git/repository.js";
import { projectWith } from "./config/planning.js";

test.each([
  ["prd.json", "exists already"],
  ["doc", "exists already"],
  ["link.json", "exists already"],
  ["nowhere/prd.json", "there is no folder"],
  ["prd.json/prd.json", "there is no folder"],
  ["goal.md", "would not be read"],
])("%s is refused as the output of plan", async (name, why) => {
  const { path } = await projectWith({ "prd.json": "{}", "doc/a.md": "" });
  symlinkSync("missing", join(path, "link.json"));
  await checkOutput(join(path, "doc/prd.json"));
  await expect(checkOutput(join(path, name))).rejects.toThrow(why);
});

test("a backlog is kept elsewhere if its name has been taken, or its folder has gone", async () => {
  const project = await projectWith({ "prd.json": "mine" });
  const repository = await openRepository(project.path);
  const beside = await writeOutput(repository, join(project.path, "prd.json"), "new");
  const inGit = await writeOutput(repository, join(project.path, "gone/prd.json"), "new");

  expect([beside, inGit].map(({ path }) => dirname(path))).toEqual([project.path, join(project.path, ".git/sandbox")]);
  expect([beside, inGit].map(({ path }) => readFileSync(path, "utf8"))).toEqual(["new", "new"]);
  expect([project.read("prd.json"), beside.obstacle]).toEqual(["mine", expect.stringContaining("appeared meanwhile")]);
});
