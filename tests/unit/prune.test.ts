import { expect, it } from "vitest";
import { chosen } from "../../src/programs/cli/commands/prune.js";
import { pruneLines } from "../../src/views/pruned.js";

const sandbox = { kind: "sandbox", name: "billing", why: "stopped", bytes: 2 ** 20 };
const image = { kind: "image", name: "sandbox-node-24:0123456789abcdef", why: "unused", bytes: 2 ** 30 };
const plan = { candidates: [sandbox], spared: [], unusedImages: [image] };

function answering(...answers: boolean[]) {
  return async () => answers.shift() ?? expect.unreachable("it asked once too often");
}

it("lists each unused image with its size", () => {
  const shown = pruneLines(plan).map(({ text }) => text);
  expect(shown.join("\n")).toMatch(/billing +1\S* MiB.*Unused images.*sandbox-node-24:\w+ +1\S* GiB/s);
});

it("removes the images only after a yes of their own", async () => {
  expect(await chosen(plan, answering(true, false))).toEqual([sandbox]);
  expect(await chosen(plan, answering(true, true))).toEqual([sandbox, image]);
  expect(await chosen({ ...plan, candidates: [] }, answering(true))).toEqual([image]);
  expect(await chosen({ ...plan, unusedImages: [] }, answering(true))).toEqual([sandbox]);
  await expect(chosen(plan, answering(false))).rejects.toThrow("nothing was removed");
});
