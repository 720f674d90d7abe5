import { cpSync } from "node:fs";
import { expect, test } from "vitest";
import { assetPath } from "../../../src/assets.js";
import { fetchedNames, readLastMerge, readMergeInputs } from "../../../src/controller/store/merge-inputs.js";
import { openRepository, sandboxFolder } from "../../../src/git/repository.js";
import { projectWith } from "../config/planning.js";

test("what version 1 keeps for a merge opens whole, and a later version or a path that leaves the tree is refused", async () => {
  const project = await projectWith();
  const repository = await openRepository(project.path);
  cpSync(assetPath("tests/fixtures/stored/merge-v1"), sandboxFolder(repository, "main"), { recursive: true });
  const [handover, merged] = ["handover", "merged"].map((file) => project.read(`.git/sandbox/main/${file}.json`));
  expect(await fetchedNames(repository)).toEqual(["main"]);
  expect(await readMergeInputs(repository, "main")).toEqual(JSON.parse(handover));
  expect(await readLastMerge(repository, "main")).toEqual(JSON.parse(merged));

  for (const changed of [{ ...JSON.parse(handover), v: 2 }, handover.replaceAll("TODO.md", "../TODO.md")]) {
    project.write({ ".git/sandbox/main/handover.json": changed });
    await expect(readMergeInputs(repository, "main")).rejects.toThrow("cannot read");
  }
});
