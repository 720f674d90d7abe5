import { expect, test } from "vitest";
import { expectDemoFrom, leftInDocker, user } from "./user.js";

test("installed from npm pack, the demo ends with three checked commits", () => expectDemoFrom("npm pack"), 900_000);

test("Ctrl-C stops the demo, and leaves nothing running", async () => {
  const demo = user.terminal(["demo", "my shelf"]);
  await demo.waitFor(/setup/i);
  expect(await leftInDocker()).toContain("scripted-model running");
  demo.type("\x03");

  expect((await demo.exited).code).toBe(3);
  expect(await leftInDocker()).toEqual(["agent exited", "checker exited", "network", "proxy exited"]);
});

test("a folder that has files in it is refused, and left alone", async () => {
  user.write({ "my shelf/README.md": "Mine.\n" });
  const { code, stderr } = await user.sandbox(["demo", "my shelf"]);
  expect(stderr).toContain("is not an empty folder");
  expect(code).toBe(2);
  expect(user.read("my shelf/README.md")).toBe("Mine.\n");
});

test("--live with no credential says how to get one", async () => {
  const { code, stderr } = await user.sandbox(["demo", "--live", "my shelf"]);
  expect(stderr).toContain("claude setup-token");
  expect(code).toBe(2);
});
