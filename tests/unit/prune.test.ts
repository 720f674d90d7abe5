import { expect, it } from "vitest";
import { pruneLines } from "../../src/views/pruned.js";

const sandbox = { kind: "sandbox", name: "billing", why: "stopped", bytes: 2 ** 20 };
const image = { kind: "image", name: "sandbox-node-24:0123456789abcdef", why: "unused", bytes: 2 ** 30 };
const plan = { candidates: [sandbox], spared: [], unusedImages: [image] };

it("lists each unused image with its size, and says that it takes --all to remove them", () => {
  const shown = pruneLines(plan).map(({ text }) => text);
  expect(shown.join("\n")).toMatch(/billing +1\S* MiB.*Unused images.*sandbox-node-24:\w+ +1\S* GiB.*prune --all/s);
});
