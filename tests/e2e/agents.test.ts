import { beforeAll, describe, expect, test } from "vitest";
import { Model } from "../support/model.js";
import { DONE, doing, onTask, scriptedRuns } from "../support/scripted-runs.js";

const HOSTS = {
  anthropic: ["api.anthropic.com"],
  openai: ["api.openai.com"],
  google: ["generativelanguage.googleapis.com"],
  openrouter: ["openrouter.ai"],
  bedrock: ["bedrock-runtime.eu-west-1.amazonaws.com", "bedrock.eu-west-1.amazonaws.com"],
  custom: ["models.test"],
};
const custom = (api: string) => ({ url: "https://models.test", api, keyFrom: "MY_KEY" });
const plain = (api: string) => ({ url: "http://ollama.test:11434", api });

/** Each agent meets every case with its usual provider, and does a task with each of the others. */
const AGENTS = [
  {
    kind: "pi",
    host: HOSTS.anthropic,
    hasCost: true,
    others: ["openai", "google", "openrouter", "bedrock", plain("openai")],
  },
  {
    kind: "opencode",
    host: HOSTS.anthropic,
    hasCost: true,
    others: ["openai", "google", "openrouter", "bedrock", plain("openai")],
  },
  { kind: "gemini", host: HOSTS.google, hasCost: false, others: [custom("google")] },
  { kind: "copilot", host: HOSTS.anthropic, hasCost: false, others: ["openai", "openrouter", plain("openai")] },
  { kind: "claude", host: HOSTS.anthropic, hasCost: true, others: ["openrouter", "bedrock"] },
  { kind: "codex", host: HOSTS.openai, hasCost: false, others: ["openrouter", plain("openai-responses")] },
];

// All share one image. With no other host allowed, any side request shows as a denial.
const SHARED = {
  config: { layers: ["codex", "pi", "opencode", "gemini", "copilot"], network: { defaults: false }, pick: "order" },
  model: { hosts: Object.values(HOSTS).flat() },
};
const KEYS = ["ANTHROPIC_API_KEY", "GEMINI_API_KEY", "OPENROUTER_API_KEY", "AWS_BEARER_TOKEN_BEDROCK", "MY_KEY"];
const ACCEPT = { answer: { accepted: true, objections: [] } };
const refusal = (status: number, type: string) => ({ error: { status, type, message: "Not now", retryAfter: 1 } });

describe.for(AGENTS)("$kind", { timeout: 900_000 }, ({ kind, host, hasCost, others }) => {
  const sandbox = scriptedRuns(SHARED);
  const exec = async (line: string) => (await sandbox.project.sandbox(["exec", "--", "sh", "-c", line])).stdout;
  let local: Model;

  beforeAll(async () => {
    const keys = Object.fromEntries(KEYS.map((name) => [name, sandbox.model.key]));
    Object.assign(sandbox.project.env, keys, { AWS_REGION: "eu-west-1" });
    local = await Model.start(sandbox.uplink, { hosts: ["ollama.test"], env: { PLAIN_PORT: "11434" } });
  });

  test("does a task on its provider's host alone, and as a reviewer leaves nothing written", async () => {
    const { code, output, run, questions } = await sandbox.run({
      tasks: ["one"],
      config: { agent: { kind }, review: { each: true } },
      script: [
        onTask("one", [{ text: "On to it.", ...doing("one") }, { bash: "env" }, DONE]),
        { structured: true, steps: [{ bash: "touch meddled /tmp/meddled" }, ACCEPT] },
      ],
    });
    expect(output).toMatch(/On to it\.\n\s*\[\w+\] date \+%N > one\.txt/);
    expect({ code, run }, output).toMatchObject({ code: 0, run: { stopReason: "done", iterations: 1 } });
    expect(run.tokens.input).toBeGreaterThanOrEqual(5000);
    expect([run.cost > 0, output.includes("set limits.tokens")]).toEqual([hasCost, !hasCost]);
    expect(await sandbox.project.git("log", "-1", "--format=%s", "sandbox/main")).toBe("Add one");

    const requests = await sandbox.model.requests();
    expect([...new Set(requests.map(({ headers }) => headers.host))]).toEqual(host);
    expect(await sandbox.project.json("denied")).toEqual([]);
    expect(questions[2].toolResults[1]).toContain("HTTPS_PROXY");
    expect(questions[2].toolResults[1]).not.toContain(sandbox.model.key);

    expect(questions.filter(({ schema }) => schema).map(({ turn }) => turn)).toEqual([0, 1]);
    // Codex cannot be held read-only, and only what it writes in the repository is undone.
    expect(await exec("ls meddled /tmp/meddled")).toBe(kind === "codex" ? "/tmp/meddled\n" : "");
  });

  test.for(others.map((provider, index) => ({ provider, id: `other-${index}` })))(
    "works with the provider $provider",
    async ({ provider, id }) => {
      const isNamed = typeof provider === "string";
      const script = [onTask(id, [doing(id), DONE])];
      await local.play(script, {});
      const { code, output, run } = await sandbox.run({
        tasks: [id],
        config: { agent: { kind, provider, model: isNamed ? undefined : "my-model" } },
        script,
      });
      expect({ code, run }, output).toMatchObject({ code: 0, run: { stopReason: "done", iterations: 1 } });
      expect(run.tokens.input).toBeGreaterThanOrEqual(2000);
      expect(run.cost > 0, output).toBe(hasCost && isNamed);
      expect(output).not.toContain("the proxy denied");
      const asked = [...(await sandbox.model.requests()), ...(await local.requests())].filter(
        ({ question }) => question,
      );
      const wanted = isNamed ? HOSTS[provider][0] : new URL(provider.url).host;
      expect(asked.map(({ headers }) => headers.host)).toEqual([wanted, wanted]);
    },
  );

  // Their failures are in their own files, which CI runs.
  if (kind === "claude" || kind === "codex") return;

  test("is started afresh after a kill, and after silence", async () => {
    const running = await sandbox.start({
      tasks: ["again"],
      config: { agent: { kind }, limits: { idle: "40s" } },
      script: [
        onTask("again", [{ bash: "echo $PPID > /tmp/agent-pid; sleep 600" }], { times: 1 }),
        onTask("again", [{ stall: true, text: "Thinking" }], { times: 1 }),
        onTask("again", [doing("again"), DONE]),
      ],
    });
    await running.waitFor("Iteration 1");
    await exec("until [ -s /tmp/agent-pid ]; do sleep 0.2; done; kill -KILL $(cat /tmp/agent-pid)");
    const { code, output } = await running.exited;
    const { run } = await sandbox.project.status();
    expect(output).toMatch(/ended early: \w+ was killed by SIGKILL.*ended early: the agent was silent for 40 s/s);
    expect({ code, run }, output).toMatchObject({ code: 0, run: { stopReason: "done", iterations: 3 } });
  });

  test("waits out a 429 and a 500, which cost no attempt, and stops the run at a 401", async () => {
    const script = (status: number, type: string) => [onTask("refused", [refusal(status, type)])];
    const running = await sandbox.start({
      tasks: ["refused"],
      config: { agent: { kind } },
      script: script(429, "rate_limit_error"),
    });
    await running.waitFor("before trying again", 300_000);
    await sandbox.model.play(script(500, "api_error"));
    await running.waitFor(/before trying again: .*(500|high demand)/, 300_000);
    await sandbox.model.play(script(401, "authentication_error"));
    const { code, output } = await running.exited;
    const { run } = await sandbox.project.status();
    expect(output).toMatch(/before trying again: .*429/);
    expect({ code, run }, output).toMatchObject({
      code: 1,
      run: { stopReason: "auth", tasks: [{ status: "open", attempts: 0 }] },
    });
  });

  if (kind !== "pi") return;
  test("asks for a task's own model, and goes on with the usual one if that is refused", async () => {
    const missing = { error: { status: 404, type: "not_found_error", message: "No such model" } };
    const { code, output, run, questions } = await sandbox.run({
      tasks: ["own"],
      fields: { model: "gpt-5.1" },
      config: { agent: { kind } },
      script: [onTask("own", [missing], { times: 1 }), onTask("own", [doing("own"), DONE])],
    });
    expect(
      questions.map(({ model }) => model),
      output,
    ).toEqual(["gpt-5.1", "claude-sonnet-5-5", "claude-sonnet-5-5"]);
    expect({ code, run }).toMatchObject({ code: 0, run: { iterations: 1, tasks: [{ attempts: 0 }] } });
  });

  test("is ended in the middle of its work at limits.tokens", async () => {
    const { output, run } = await sandbox.run({
      tasks: ["long"],
      config: { agent: { kind }, limits: { tokens: 1000 } },
      script: [onTask("long", [{ bash: "sleep 600" }])],
    });
    expect(output).toContain("the agent reached what is left of limits.tokens");
    expect(run).toMatchObject({ stopReason: "tokens", tokens: { input: 1000 } });
  });

  test("takes over from Claude Code with an API key, and neither gets the other's credential", async () => {
    const { code, output } = await sandbox.run({
      tasks: ["mixed"],
      config: { agent: { fallback: { kind, model: "claude-sonnet-5" } } },
      env: { CLAUDE_CODE_OAUTH_TOKEN: "made-up-token", ANTHROPIC_API_KEY: "made-up-key" },
      accepts: { key: ["made-up-token", "made-up-key"] },
      script: [
        onTask("mixed", [{ bash: "true" }, { limitedFor: 3600 }], { times: 1 }),
        onTask("mixed", [doing("mixed"), DONE]),
      ],
    });
    const sent = (await sandbox.model.requests()).flatMap(({ question, headers }) =>
      question ? [[headers.authorization, headers["x-api-key"]]] : [],
    );
    const [token, key] = [
      ["Bearer made-up-token", undefined],
      [undefined, "made-up-key"],
    ];
    expect(sent, output).toEqual([token, token, key, key]);
    expect((await sandbox.project.sandbox(["report"])).stdout).toMatch(/by claude-\S+, then claude-sonnet-5\b/);
    expect(code).toBe(0);
  });
});
