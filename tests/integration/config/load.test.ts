import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { loadConfig } from "../../../src/config/load.js";
import { parseSettings } from "../../../src/config/parse.js";
import { settingsSchema } from "../../../src/config/schema.js";
import { configOf, link, projectWith, refusalOf, USER_FILE } from "./planning.js";

const schema = settingsSchema({ templates: ["node-24", "php-8.4"], layers: ["php", "postgres"] });
const read = (text: string | Buffer) => parseSettings(Buffer.from(text), "sandbox.yaml", schema);
const refusal = (text: string) => refusalOf(Promise.resolve(text).then(read));

describe("a mistake is told with its file, line and key", () => {
  it.each([
    ["version: 1\ntemplte: php-8.4", /^sandbox.yaml:2: templte: unknown key.*template, layers/],
    ["limits:\n  cost: 5\n  iteration: 3", /^sandbox.yaml:3: limits.iteration: unknown key.*iterations, turns/],
    ["network:\n  alow: [a.example]", /^sandbox.yaml:2: network.alow: unknown key.*allow, defaults/],
    ["github:\n  acess: read", /^sandbox.yaml:2: github.acess: unknown key.*access, url, repository, labels, close/],
    ["secrets:\n  A: {host: a.example, heder: X}", /^sandbox.yaml:2: secrets.A.heder: unknown key.*header/],
    ["checks:\n  - a\n  - run: b\n    wen: c", /^sandbox.yaml:4: checks\[1\].wen: unknown key.*name, run, when/],
    ["checks:\n  - name: a", /^sandbox.yaml:2: checks\[0\].run: expected some text, and got nothing/],
    ["checks:\n  -\n  - a", /^sandbox.yaml:2: checks\[0\]: expected/],
    ["\ntemplate: php-8", /^sandbox.yaml:2: template: expected one of node-24, php-8.4, and got "php-8"/],
    ["layers:\n  - php\n  - redis", /^sandbox.yaml:3: layers\[1\]: expected one of php, postgres/],
    ["github: {access: write}", /github.access: expected one of none, read, issues, push, full/],
    ["agent: {kind: hal}", /agent.kind: expected one of claude, codex, pi, opencode, gemini, copilot, command/],
    ["agent: {kind: codex, command: ./a}", /agent.command: give a command or kind: codex, not both/],
    ["agent: {kind: command}", /agent.kind: this kind needs `command:`/],
    ["agent: {model: --help}", /agent.model: expected a name/],
    ["agent: claude", /agent: expected keys with values, and got "claude"/],
    ["network:\n  allow:\n    - a.example\n    - '*'", /^sandbox.yaml:4: network.allow\[1\]: .*"\*"/],
    ["network:\n  allow:\n    - *.acme.example", /^sandbox.yaml:3: .*\n.*quotes: "\*.acme.example"/],
    ["network: {inspect: 3}", /network.inspect: expected true or false.*or expected a list/],
    ["packages: ['curl; reboot']", /packages\[0\]: expected one Debian package/],
    ["env:\n  BAD NAME: x", /^sandbox.yaml:2: env.*BAD NAME.*expected a variable's name/],
    ["setup:\n  - echo a: b", /^sandbox.yaml:2: setup\[0\]: expected some text, and got keys with values/],
    ["version: 2", /version: this release reads only version 1/],
    ["agent: {maxTurns: 5}\nlimits: {turns: 6}", /^sandbox.yaml:2: limits.turns: this is the same limit/],
    ["tasks: a\ntasks: b", /^sandbox.yaml:2: the key "tasks" is also at sandbox.yaml:1/],
    ["limits:\n  cost:\n  cost: 5", /^sandbox.yaml:3: the key "cost" is also at sandbox.yaml:2/],
    ["limits:\n\tcost: 5", /^sandbox.yaml:2: not valid YAML: Tabs/],
    ["tasks: a\n---\ntasks: b", /^sandbox.yaml:2: .*a second document/],
    ["tasks: !!js/function x", /^sandbox.yaml:1: not valid YAML/],
    ["```yaml\ntasks: a\n```", /^sandbox.yaml:1: this is a Markdown fence/],
    ["pick: order\ntasks:\u00a0a", /^sandbox.yaml:2: this line has a no-break space/],
    ["limits:\n\u00a0\u00a0cost: 5", /^sandbox.yaml:2: this line has a no-break space/],
    ["- a\n- b", /^sandbox.yaml:1: expected keys with values, and got a list/],
  ])("%j", async (text, message) => {
    expect(await refusal(text)).toMatch(message);
  });

  it("lists every mistake, in the order of the file", async () => {
    expect(await refusal("pick: x\nlimits: {cost: 0}\nfoo: 1")).toMatch(/:1: pick.*\n.*:2: limits.cost.*\n.*:3: foo/);
  });

  it("refuses aliases that multiply", async () => {
    const levels = [..."bcdefghi"].map(
      (name, index) => `${name}: &${name} [${Array(9).fill(`*${"abcdefgh"[index]}`)}]`,
    );
    expect(await refusal(["a: &a [x, x]", ...levels].join("\n"))).toContain("aliases cannot be expanded");
  });

  it.each([
    ["size", `# ${"x".repeat(2 ** 18)}`, "sandbox.yaml is larger than 256 KiB"],
    ["brackets", `\nsetup: ${"[".repeat(100_000)}`, "sandbox.yaml:2: this is nested more than 32 deep"],
    ["lists", `setup:\n${"- ".repeat(100_000)}a`, "sandbox.yaml:2: this is nested more than 32 deep"],
    ["aliases", `setup:\n- &a x\n${"- *a\n".repeat(10_000)}`, "sandbox.yaml:103: there are more than 100 aliases"],
    ["an alias of itself", "env: &a {<<: *a}", "its aliases cannot be expanded"],
  ])("refuses what is past a limit: %s", async (_, text, message) => {
    expect(await refusal(text)).toContain(message);
  });
});

describe("no limit means for ever by accident", () => {
  const absurd = ["0", "-1", "abc", ".inf", ".nan", "1e99", "''", "false", "[1]"];
  it.each(["iterations", "turns", "time", "iterationTime", "idle", "cost", "attempts", "stalls"])("%s", async (key) => {
    for (const value of absurd)
      expect(await refusal(`limits: {${key}: ${value}}`)).toContain(`limits.${key}: expected`);
  });

  it.each([
    "limits: {iterations: 1.5}",
    "limits: {time: 30}",
    "limits: {time: 0s}",
    "limits: {time: 400d}",
    "limits: {idle: 5 months}",
    "limits: {cooldown: -1s}",
    "limits: {reserve: 20}",
    "limits: {reserve: 100%}",
    "limits: {cost: '1,5'}",
    "resources: {memory: 14}",
    "resources: {cpus: 0}",
    "resources: {pids: -1}",
    "review: {every: 0}",
    "checks: [{run: a, timeout: 0}]",
  ])("%s", async (text) => {
    expect(await refusal(text)).toMatch(/^sandbox.yaml:1: \S+: expected/);
  });
});

describe("values are read as people write them", () => {
  it("times, shares, money and sizes", () => {
    const { limits, resources } = read(
      "limits: {time: 1h 30min, idle: 1.5m, iterationTime: 500ms, cooldown: 0, reserve: 20%, cost: $7.5, stalls: '4'}\n" +
        "resources: {memory: 1.5 GiB, cpus: 0.5}",
    );
    expect(limits).toEqual({
      time: 5_400_000,
      idle: 90_000,
      iterationTime: 500,
      cooldown: 0,
      reserve: 0.2,
      cost: 7.5,
      stalls: 4,
    });
    expect(resources).toEqual({ memory: 1.5 * 2 ** 30, cpus: 0.5 });
  });

  it("a variable keeps its spelling", () => {
    const { env } = read("env:\n  A: 1.10\n  B: 007\n  C: True\n  D:\n  E: null\n  F: a $& b");
    expect(env).toEqual({ A: "1.10", B: "007", C: "True", D: "", E: "null", F: "a $& b" });
  });

  it("one item stands for a list, and `true` is a command", () => {
    expect(read("setup: make\nchecks: [true, {run: b, when: src}]\nnetwork: {allow: a.example}")).toMatchObject({
      setup: ["make"],
      checks: [{ run: "true" }, { run: "b", when: ["src"] }],
      network: { allow: [{ host: "a.example" }] },
    });
  });

  it.each(["", "# nothing yet\n", "---\n", "checks:\n#  - a\nlimits:\n"])("%j says nothing", (text) => {
    expect(read(text)).toEqual({});
  });

  it("anchors and merge keys work", () => {
    const { checks } = read("checks:\n  - &slow {run: a, timeout: 1h}\n  - {<<: *slow, run: b}");
    expect(checks?.[1]).toEqual({ run: "b", timeout: 3_600_000 });
  });

  it("Windows' encodings and line ends make no difference", () => {
    const text = "setup:\r\n  - |\r\n    echo é\r\n    ls\r\n";
    for (const bytes of [
      Buffer.from(`\ufeff${text}`),
      Buffer.from(`\ufeff${text}`, "utf16le"),
      Buffer.from(text, "latin1"),
    ]) {
      expect(read(bytes).setup).toEqual(["echo é\nls\n"]);
    }
  });
});

describe("the two files", () => {
  it("the project's values win, and lists add up", async () => {
    const project = await projectWith({
      [USER_FILE]:
        "limits: {cost: 5, stalls: 9}\nsetup: [a]\nenv: {A: u, B: u}\nnetwork: {allow: [u.example]}\n" +
        "agent: {model: opus, maxTurns: 7, disallowedTools: [WebSearch]}",
      "sandbox.yaml":
        "limits: {cost: 6, turns: 8}\nsetup: [b]\nenv: {B: p}\nnetwork: {allow: [p.example]}\nagent: {disallowedTools: Task}",
    });
    expect(await configOf(project)).toMatchObject({
      limits: { cost: 6, stalls: 9 },
      setup: ["a", "b"],
      env: { A: "u", B: "p" },
      network: { allow: [{ host: "u.example" }, { host: "p.example" }] },
      agent: { model: "opus", maxTurns: 8, disallowedTools: ["WebSearch", "Task"] },
    });
  });

  it("the user's model does not go to the project's other kind of agent", async () => {
    const project = await projectWith({ [USER_FILE]: "agent: {model: opus}", "sandbox.yaml": "agent: {kind: codex}" });
    expect((await configOf(project)).agent).toEqual({ kind: "codex" });
  });

  it("a project cannot undo what the user has narrowed", async () => {
    const project = await projectWith({
      [USER_FILE]: "network: {defaults: false, inspect: true}",
      "sandbox.yaml": "network: {defaults: true, inspect: false}",
    });
    expect((await configOf(project)).network).toMatchObject({ defaults: false, inspect: true });
  });

  it("XDG_CONFIG_HOME moves the user's file, and a mistake there names it", async () => {
    const project = await projectWith({ "../xdg/sandbox/config.yaml": "\npick: best" });
    const env = { ...project.env, XDG_CONFIG_HOME: join(project.root, "xdg") };
    expect(await refusalOf(loadConfig(undefined, env))).toContain(`${project.root}/xdg/sandbox/config.yaml:2: pick`);
  });

  it.each(["sandbox.yml", "Sandbox.YML", "sandbox.yaml.txt"])("%s is not passed over in silence", async (name) => {
    expect(await refusalOf(configOf(await projectWith({ [name]: "" })))).toContain("Rename it to sandbox.yaml");
  });

  it("a sandbox.yaml that links out of the repository is not read", async () => {
    const project = await projectWith();
    writeFileSync(join(project.home, "private.yaml"), "password: x");
    link(project, "sandbox.yaml", "../home/private.yaml");
    expect(await refusalOf(configOf(project))).toContain("leads outside the repository");
  });
});
