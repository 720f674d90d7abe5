import { expect, test } from "vitest";
import { freeGroups } from "../../../src/programs/runner/process/groups.js";

test("however many commands run, their groups exist in a rootless container, and none is a running server's", () => {
  const groups = freeGroups((group) => group === server);
  const server = groups.next().value;
  const later = Array.from({ length: 20_000 }, () => groups.next().value);
  expect(Math.max(...later)).toBeLessThan(65_534);
  expect(later).not.toContain(server);
  expect(new Set(later.slice(5_000, 10_000)).size).toBe(5_000);
});
