import { describe, expect, test } from "vitest";
import { agentNamed } from "../../../src/agents/registry.js";
import { explain } from "../../../src/base/errors.js";
import { agentsOf, limitsOf, unenforced } from "../../../src/config/agents.js";
import { mergeSettings } from "../../../src/config/merge.js";
import { parseSettings } from "../../../src/config/parse.js";
import { settingsSchema } from "../../../src/config/schema.js";
import { modelContributions } from "../../../src/config/walls/models.js";
import { describeGrant } from "../../../src/egress/policy.js";
import { credentialTestCommand, judgeCredentialTest } from "../../../src/providers/credential-test.js";
import { request } from "./reading.js";

const schema = settingsSchema({ templates: ["node-24"], layers: [] });
const settings = (config: object) => parseSettings(Buffer.from(JSON.stringify(config)), "sandbox.yaml", schema);
const agentOf = (agent: object, env = {}) => agentsOf(settings({ agent }), env).agent;
const OLLAMA = { url: "http://localhost:11434", api: "openai" };

function walls(config: object, env = {}) {
  const all = modelContributions(agentsOf(settings(config), env).all, env, true);
  const grants = all.flatMap((one) => one.grants ?? []);
  const tests = all.flatMap((one) => one.credentialTests ?? []);
  return { grants, tests, rules: grants.flatMap(describeGrant), env: Object.assign({}, ...all.map((one) => one.env)) };
}

function refusal(action: () => unknown) {
  try {
    return `accepted: ${JSON.stringify(action())}`;
  } catch (error) {
    return explain(error);
  }
}

describe("a provider that the user describes", () => {
  test.for([
    ["http://localhost:11434", "openai", "http://host.docker.internal:11434/v1"],
    ["http://127.0.0.1:8080/v1/chat/completions", "openai", "http://host.docker.internal:8080/v1"],
    ["http://[::1]:11434/v1/", "anthropic", "http://host.docker.internal:11434"],
    ["HTTPS://Api.Example.com:443/paas/v4/", "openai", "https://api.example.com/paas/v4"],
    ["https://a.test/gemini/v1beta", "google", "https://a.test/gemini"],
  ])("at %s is reached as people mean it", ([url, api, reached]) => {
    expect(agentOf({ kind: "pi", model: "m", provider: { url, api } }).endpoint).toEqual({ api, url: reached });
  });

  test.for([
    [{ url: "localhost:11434" }, "expected a URL such as"],
    [{ url: "https://me:hidden@a.test" }, "without a login"],
    [{ url: "https://a.test/v1?key=hidden" }, "without a login or a query"],
    [{ url: "https://*.a.test" }, "not a host name"],
    [{ url: "https://a.test/*" }, "its path has a character"],
    [{ url: "http://a.test", keyFrom: "KEY" }, "plain http only to this machine"],
    [{ keyFrom: "sk-hidden" }, "not the key itself"],
    [{ api: "ollama" }, "anthropic, openai, openai-responses, google"],
  ] as const)("cannot have %j", ([given, why]) => {
    const said = refusal(() => settings({ agent: { provider: { ...OLLAMA, ...given } } }));
    expect(said).toContain(why);
    expect(said).not.toContain("hidden");
  });

  test("opens only the model's paths, and needs a model", () => {
    expect(walls({ agent: { kind: "pi", model: "m", provider: OLLAMA } }).rules).toEqual([
      "POST http://host.docker.internal:11434/v1/chat/completions private",
      "GET http://host.docker.internal:11434/v1/models private",
    ]);
    expect(refusal(() => agentOf({ kind: "pi", provider: OLLAMA }))).toContain("agent.model is missing");
  });
});

test.for([
  ["claude", "google", "one of anthropic, openrouter, bedrock, or agent.kind to one of pi, opencode, gemini"],
  ["codex", OLLAMA, "The APIs of Codex are openai-responses. The provider speaks openai."],
  ["gemini", "openrouter", "Gemini CLI cannot use openrouter"],
  ["gemini", { ...OLLAMA, api: "google" }, "only over https"],
  ["copilot", "bedrock", "Copilot CLI cannot use bedrock"],
] as const)("%s is refused with %j", ([kind, provider, why]) => {
  expect(refusal(() => agentOf({ kind, provider, model: "m" }))).toContain(why);
});

test("a model and a provider carry over only where they belong", () => {
  const agent = { kind: "pi", provider: "openrouter", model: "qwen/qwen3" };
  const reviewerOf = (review: object) => agentsOf(settings({ agent, review })).reviewer;
  expect(reviewerOf({})).toMatchObject(agent);
  expect(reviewerOf({ provider: "google" })).toMatchObject({ kind: "pi", model: "gemini-3.8-flash" });
  expect(reviewerOf({ kind: "codex" })).toEqual({ kind: "codex", disallowedTools: [] });
  const merged = (project: object) => mergeSettings(settings({ agent }), settings({ agent: project })).agent;
  expect(merged({ model: "other" })).toMatchObject({ ...agent, model: "other" });
  expect(merged({ kind: "claude" })).toMatchObject({ provider: undefined, model: undefined });
});

test.for([
  ["haiku", { kind: "claude", model: "haiku" }],
  ["codex", { kind: "codex", model: undefined }],
  [{ provider: "bedrock" }, { kind: "claude", endpoint: { api: "bedrock" } }],
  [
    { kind: "pi", model: "m", provider: OLLAMA },
    { kind: "pi", endpoint: { api: "openai" } },
  ],
])("the fallback %j is an agent of its own", ([fallback, expected]) => {
  const agents = agentsOf(settings({ agent: { model: "opus", fallback } }));
  expect(agents.fallback).toMatchObject(expected);
  expect(agents.all).toContain(agents.fallback);
});

test("a fallback that does not fit is refused, and the user's other models stay with their agent", () => {
  const misfit = { fallback: { kind: "gemini", provider: "openai" } };
  expect(refusal(() => agentOf(misfit))).toContain("agent.fallback.provider: Gemini CLI cannot use openai");
  const user = settings({ agent: { fallback: "haiku", escalate: "opus" } });
  const merged = (agent: object) => mergeSettings(user, settings({ agent })).agent;
  expect(merged({ model: "sonnet" })).toMatchObject({ fallback: { model: "haiku" }, escalate: "opus" });
  expect(merged({ kind: "codex" })).toMatchObject({ fallback: undefined, escalate: undefined });
});

test("limits.tokens is read as people write it", () => {
  const read = (tokens: unknown) => settings({ limits: { tokens } }).limits.tokens;
  expect([800_000, "800k", "0.8M", "800,000"].map(read)).toEqual(Array(4).fill(800_000));
  for (const wrong of [0, -1, "many", "1,5m"]) expect(() => read(wrong)).toThrow("a number of tokens");
});

describe("a subscription's token", () => {
  const TOKEN = { CLAUDE_CODE_OAUTH_TOKEN: "real-token" };
  const keyFrom = (name: string) => ({
    model: "m",
    provider: { url: "https://a.test", api: "anthropic", keyFrom: name },
  });

  test.for([
    [{ kind: "pi" }, TOKEN],
    [{ kind: "opencode" }, { ANTHROPIC_API_KEY: "sk-ant-oat01-real" }],
    [keyFrom("CLAUDE_CODE_OAUTH_TOKEN"), TOKEN],
    [keyFrom("COPY"), { COPY: "sk-ant-oat01-real" }],
  ])("does not go to %j", ([agent, env]) => {
    expect(refusal(() => walls({ agent }, env))).toContain("goes only to its maker's own program");
  });

  test("is left out where another agent has a key, and kept apart from it where Claude Code works too", () => {
    const env = { ...TOKEN, ANTHROPIC_API_KEY: "real-key" };
    expect(JSON.stringify(walls({ agent: { kind: "pi" } }, env))).not.toContain("real-token");
    const both = walls({ review: { kind: "pi" } }, env);
    expect(Object.keys(both.env)).toEqual(["CLAUDE_CODE_OAUTH_TOKEN"]);
    expect(new Set(both.grants.flatMap(({ credential }) => (credential ? [credential.replacesOnly] : [])))).toEqual(
      new Set([true]),
    );
    const sameHeader = { ...TOKEN, ANTHROPIC_AUTH_TOKEN: "real-other" };
    expect(refusal(() => walls({ review: { kind: "pi" } }, sameHeader))).toContain("and one with ANTHROPIC_AUTH_TOKEN");
  });
});

test.for([
  ["SECOND_KEY", "SECOND_KEY"],
  [undefined, "no key"],
])("a second account on the same route is refused: %s", ([keyFrom, named]) => {
  const fallback = { model: "m", provider: { url: "https://api.anthropic.com", api: "anthropic", keyFrom } };
  const said = refusal(() => walls({ agent: { fallback } }, { ANTHROPIC_API_KEY: "a", SECOND_KEY: "b" }));
  expect(said).toContain(`one with ANTHROPIC_API_KEY and one with ${named}`);
});

test("a command gets a newer provider's key only if it names that provider", () => {
  const env = { OPENROUTER_API_KEY: "a", GEMINI_API_KEY: "b", AWS_BEARER_TOKEN_BEDROCK: "c", ANTHROPIC_API_KEY: "d" };
  expect(Object.keys(walls({ agent: { command: "x" } }, env).env)).toEqual(["ANTHROPIC_API_KEY"]);
  expect(Object.keys(walls({ agent: { command: "x", provider: "openrouter" } }, env).env)).toEqual([
    "OPENROUTER_API_KEY",
  ]);
});

test("Bedrock's region cannot name another host", () => {
  const withRegion = (AWS_REGION: string) => () => agentOf({ provider: "bedrock" }, { AWS_REGION }).endpoint.url;
  expect(withRegion("eu-west-1")()).toBe("https://bedrock-runtime.eu-west-1.amazonaws.com");
  expect(refusal(withRegion("a.test/"))).toContain("AWS_REGION does not name a region");
});

test.for([
  ["google", "GEMINI_API_KEY", 400, 200],
  ["bedrock", "AWS_BEARER_TOKEN_BEDROCK", 403, 400],
  ["openrouter", "OPENROUTER_API_KEY", 401, 400],
] as const)("a wrong key for %s is found before the run", ([provider, variable, wrong, right]) => {
  const [only, ...others] = walls({ agent: { kind: "pi", provider } }, { [variable]: "real" }).tests;
  const judge = (status: number) => judgeCredentialTest(only, { code: 0, stdout: `0.1 ${status} `, stderr: "" }, "");
  expect([judge(wrong)?.message, judge(right), others]).toEqual([
    expect.stringContaining(`credential in ${variable}`),
    undefined,
    [],
  ]);
  expect(credentialTestCommand(only).includes("--json")).toBe(right === 400);
});

test.for([
  [{ kind: "pi" }, true],
  [{ provider: "bedrock" }, true],
  [{ provider: "openrouter", model: "qwen/qwen3" }, false],
  [{ kind: "opencode", model: "m", provider: OLLAMA }, false],
  [{ kind: "gemini" }, false],
] as const)("the cost limit applies to %j: %s", ([agent, applies]) => {
  const notice = unenforced(agentOf(agent), limitsOf({}));
  expect(notice).toEqual(applies ? undefined : expect.stringMatching(/cost limit cannot apply.*set limits\.tokens/));
});

test.for([
  ["anthropic", "anthropic/claude-x", "anthropic/claude-x"],
  ["openrouter", "anthropic/claude-x", "openrouter/anthropic/claude-x"],
  ["openrouter", "openrouter/qwen/qwen3", "openrouter/qwen/qwen3"],
  ["openrouter", "openrouter/auto", "openrouter/openrouter/auto"],
])("at %s, OpenCode takes the model %s for %s", async ([provider, model, asked]) => {
  const { adapter } = await agentNamed("opencode").loadAdapter();
  const { argv } = adapter.invoke(request("opencode", agentOf({ kind: "opencode", provider, model })));
  expect(argv).toContain(`--model=${asked}`);
});
