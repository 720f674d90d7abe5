import { expect, test } from "vitest";
import { DONE, doing, onTask, scriptedRuns } from "../support/scripted-runs.js";

const sandbox = scriptedRuns({ config: { agent: { kind: "codex" } } });
const exec = async (line: string) => (await sandbox.project.sandbox(["exec", "--", "sh", "-c", line])).stdout;

test("Codex works through a backlog on one host, and `up` says that the cost limit cannot apply", async () => {
  const { code, output, run } = await sandbox.run({
    tasks: ["one", "two"],
    script: ["one", "two"].map((id) => onTask(id, [{ text: `On to ${id}.`, ...doing(id) }, DONE])),
  });
  expect(output).toMatch(/On to one\.\n\s*\[Bash\] date \+%N > one\.txt/);
  expect(output).toMatch(/cost limit cannot apply/);
  expect(run).toMatchObject({ stopReason: "done", cost: null, tokens: { input: 4000, output: 200 } });
  expect(await sandbox.project.git("log", "-2", "--format=%s", "sandbox/main")).toBe("Add two\nAdd one");
  expect(await sandbox.project.json("denied")).toEqual([]);
  expect(code).toBe(0);
}, 600_000);

test("the user's own config.toml is obeyed, and kept", async () => {
  await exec(`mkdir -p ~/.codex && echo 'model = "my-model"' > ~/.codex/config.toml`);
  const { code, questions } = await sandbox.run({ tasks: ["own"], script: [onTask("own", [doing("own"), DONE])] });
  expect(questions[0].model).toBe("my-model");
  expect(await exec("cat ~/.codex/config.toml")).toContain('model = "my-model"');
  expect(code).toBe(0);
});

test("Codex can review Claude's work: a malformed verdict is no approval, and what it writes is undone", async () => {
  const { code, run, questions } = await sandbox.run({
    tasks: ["mixed"],
    config: { agent: { kind: "claude" }, review: { each: true, kind: "codex" } },
    script: [
      onTask("mixed", [doing("mixed"), DONE]),
      { structured: true, times: 1, steps: [{ answer: { accepted: "yes" } }] },
      { structured: true, steps: [{ bash: "touch meddled && ls" }, { answer: { accepted: true, objections: [] } }] },
    ],
  });
  expect(questions.filter(({ schema, turn }) => schema && turn === 0)).toHaveLength(2);
  expect(questions.at(-1).toolResults[0]).toContain("meddled");
  expect(await exec("ls")).not.toContain("meddled");
  expect({ code, stopReason: run.stopReason }).toEqual({ code: 0, stopReason: "done" });
});

test("work that is cut by an overload goes on with its context", async () => {
  const overloaded = { error: { status: 503, type: "server_error", message: "Not now" }, once: true };
  // Codex itself tries six times.
  const steps = [{ bash: "echo first-mark" }, ...Array(6).fill(overloaded), doing("cut"), DONE];
  const { code, output, run, questions } = await sandbox.run({
    tasks: ["cut"],
    script: [onTask("cut", steps, { times: 1 })],
  });
  expect(output).toContain("goes on from where it was cut off");
  expect(questions.at(-1).toolResults[0]).toContain("first-mark");
  expect(await exec("find ~/.codex -name 'rollout-*'")).toBe("");
  expect({ code, run }).toMatchObject({ code: 0, run: { iterations: 1, tokens: { input: 3000 } } });
});

test("a key that is refused in mid-run stops the run", async () => {
  const error = { status: 401, type: "invalid_api_key", message: "Incorrect API key" };
  const { code, run } = await sandbox.run({ tasks: ["refused"], script: [onTask("refused", [{ error }])] });
  expect(run).toMatchObject({ stopReason: "auth", tasks: [{ status: "open", attempts: 0 }] });
  expect(code).toBe(1);
});
