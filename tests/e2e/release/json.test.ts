import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { jsonFields, nightProject, playNight } from "./night.js";

const released = readFileSync(new URL("../../fixtures/release/json-fields.txt", import.meta.url), "utf8");

test("every --json command prints each field that the release printed, with the same type", async () => {
  const project = await nightProject();
  onTestFinished(() => project.remove());
  await playNight(project);
  const today = await jsonFields(project);

  // A field that was null in the recording says nothing of its type.
  const isThere = (field: string) =>
    field.endsWith(": null") ? today.some((other) => other.startsWith(field.slice(0, -4))) : today.includes(field);
  const fields = released.trim().split("\n");
  expect(fields).toContain("status $.run.tasks[].status: string");
  expect(fields.filter((field) => !isThere(field))).toEqual([]);
}, 600_000);
