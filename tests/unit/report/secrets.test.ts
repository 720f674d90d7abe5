import { expect, test } from "vitest";
import { Patches } from "../../../src/report/page/patches.js";
import { listRisks } from "../../../src/report/risks.js";

test("the page shows no patch of a file that is flagged for a secret", () => {
  const flags = ["committed a possible secret (github) in config.ini, line 3"];
  const flagged = listRisks([{ task: "T1", flags }], [], () => []);
  expect(flagged).toMatchObject([{ path: "config.ini", what: "commits a possible secret at line 3" }]);

  const files = ["config.ini", "app.js"].map((path) => ({ path, added: 1, removed: 0 }));
  const work = { from: "a", to: "b", files };
  const patches = new Patches({ work, flagged, blocked: [], done: [{ changes: [work] }] }, 100_000);
  const shown = files.map((_, index) => {
    patches.add(work, index, "+the content");
    return JSON.stringify(patches.of(work, index)).includes("the content");
  });
  expect(shown).toEqual([false, true]);
});
