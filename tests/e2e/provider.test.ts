import { beforeAll, expect, test } from "vitest";
import { Model } from "../support/model.js";
import { DONE, doing, onTask, scriptedRuns } from "../support/scripted-runs.js";

const PORT = 11434;
const sandbox = scriptedRuns({ wayOut: true });
let local: Model;

beforeAll(async () => {
  local = await Model.start(sandbox.uplink, { hosts: ["local.test"], env: { PLAIN_PORT: `${PORT}` }, publish: PORT });
});

test("at the usage limit a server on this machine takes over, with its key in the proxy and only its paths open", async () => {
  const { project } = sandbox;
  const port = local.container.getMappedPort(PORT);
  const provider = { url: `http://localhost:${port}`, api: "anthropic", keyFrom: "LOCAL_KEY" };
  await local.play([onTask("one", [{ bash: "env" }, doing("one"), DONE])]);
  const { code, output, run } = await sandbox.run({
    tasks: ["one", "two"],
    // At the price that Claude Code invents, the first reply would be over the cost limit.
    config: { agent: { fallback: { provider, model: "qwen3-coder" } }, limits: { cost: 0.0001, tokens: "3k" } },
    env: { LOCAL_KEY: local.key },
    script: [onTask("one", [{ limitedFor: 3600 }])],
  });
  expect(output).toMatch(/the cost limit cannot apply.*the fallback takes over/s);
  expect({ code, run }, output).toMatchObject({ code: 3, run: { stopReason: "tokens", iterations: 1, cost: 0 } });
  expect((await project.json("report", "main")).done).toMatchObject([{ id: "one", models: ["qwen3-coder"] }]);
  const [, { toolResults }] = await local.questions();
  expect(toolResults[0]).toContain("HTTP_PROXY");
  expect(toolResults[0]).not.toContain(local.key);

  const other = `http://host.docker.internal:${port}/api/pull`;
  const pull = async () => (await project.sandbox(["exec", "--", "curl", "-s", "-d", "{}", other])).stdout;
  expect(await pull()).toContain("Blocked by the sandbox");
  await project.sandbox(["allow", `${other} private`]);
  // The server is reached now, and the key is not sent along.
  expect(await pull()).toContain("Invalid credential");
});
