import { expect, test } from "vitest";
import { listRisks, needsApproval } from "../../../src/report/risks.js";

test.each([
  ["deleted the test file a.test.js", true],
  ["deleted a test from a.test.js", true],
  ["skipped a test in a.test.js", true],
  ["changed the protected file Makefile", true],
  ["emptied a test in a.test.js", false],
  ["changed .gitignore", false],
  ["committed a file of 6 MiB, a.bin", false],
  ["added 600 files", false],
])("whether a program needs `approve` to merge work that %s: %s", (sentence, isNeeded) => {
  expect(listRisks([{ task: "1", flags: [sentence] }], [], () => []).map(needsApproval)).toEqual([isNeeded]);
});
