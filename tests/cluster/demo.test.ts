import { expect, onTestFinished, test } from "vitest";
import { cluster } from "../support/cluster/admin.js";
import { namespace } from "../support/cluster/sandboxes.js";
import { Project } from "../support/project.js";

async function left(selector: string) {
  const lists = ["pods", "secrets", "networkpolicies"].map((kind) => namespace.list(kind, selector));
  return (await Promise.all(lists)).flat();
}

test("the demo says how to bring its images, then ends with three checked commits and removes its model", async () => {
  const user = await Project.create();
  onTestFinished(() => user.remove());
  user.write({ "../home/.config/sandbox/config.yaml": "image: { repository: 127.0.0.1:9/team/sandbox }\n" });
  const refused = await user.sandbox(["demo", "first"]);
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringMatching(/127\.0\.0\.1:9\/team.*image push/s)]);
  expect(await left("sandbox.id")).toEqual([]);

  user.write({ "../home/.config/sandbox/config.yaml": "" });
  const env = { DOCKER_HOST: process.env.DOCKER_HOST };
  const built = await user.sandbox(["--engine", "docker", "image", "build"], { cwd: "first", env });
  await cluster("load", ...built.stdout.trim().split("\n"));
  const { code, stdout, output } = await user.sandbox(["demo", "shelf"]);
  expect(code, output).toBe(0);
  expect(stdout).toMatch(/denied.*snippets\.example\.com.*export SANDBOX_ENGINE=kubernetes/s);
  expect(await user.git("-C", "shelf", "rev-list", "--count", "main..sandbox/main")).toBe("3");
  await expect.poll(() => left("sandbox.part=stand-in"), { timeout: 30_000 }).toEqual([]);
}, 900_000);
