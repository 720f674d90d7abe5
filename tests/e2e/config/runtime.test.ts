import { expect, onTestFinished, test } from "vitest";
import { partName } from "../../../src/engines/docker/labels.js";
import { engine } from "../../support/docker.js";
import { Project } from "../../support/project.js";

test("the agent's container gets the runtime that is asked for, and one that the engine lacks is named", async () => {
  const project = await Project.create({ config: { template: "node-24", runtime: "no-such-runtime" } });
  onTestFinished(() => project.remove());
  const refused = await project.sandbox(["up", "--no-loop", "--trust"]);
  expect(refused.code).not.toBe(0);
  expect(refused.stderr).toMatch(/error: .*no-such-runtime/);

  // Every engine has this second name for its default runtime.
  project.configure({ template: "node-24", runtime: "io.containerd.runc.v2" });
  const up = await project.sandbox(["up", "--no-loop", "--trust"]);
  expect(up.code, up.output).toBe(0);
  const { HostConfig } = await engine.docker
    .getContainer(partName({ repository: project.id, name: "main" }, "agent"))
    .inspect();
  expect(HostConfig.Runtime).toBe("io.containerd.runc.v2");
});
