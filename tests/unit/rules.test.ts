import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { SandboxError, UsageError } from "../../src/base/errors.js";
import { canBeAllowed, parseLogEntry, ruleFor } from "../../src/egress/access-log.js";
import { type EgressPolicy, grantOf } from "../../src/egress/policy.js";
import { formatRule, METHODS, parseRule, ruleSchema } from "../../src/egress/rule.js";
import { renderSquidConfig } from "../../src/egress/squid.js";
import { planTargets } from "../../src/egress/targets.js";

fc.configureGlobal({ seed: 3128, numRuns: 2000 });

const SITE = { proxyAddress: "10.213.0.2", memberAddresses: ["10.213.0.3"], runnerToken: "abc", revision: "def" };
const policyOf = (...rules: string[]): EgressPolicy => ({
  grants: rules.map((text) => grantOf(parseRule(text))),
  inspect: [],
  cas: [],
});

const hostile = fc.constantFrom(
  ..."\n\r\0\t \"'\\#$%(){}[]|;*.:/@?,-é\u2028",
  `\${x}`,
  "\nhttp_access allow all\n",
  "%0a",
  "..",
);
const harmless = fc.constantFrom(
  "example.com",
  "*.",
  "a",
  "b.",
  "/",
  "/x",
  "/*",
  ":8443",
  "http://",
  "GET ",
  " private",
  "10.0.0.1",
);
const nearRule = fc
  .array(fc.oneof({ arbitrary: harmless, weight: 4 }, hostile), { maxLength: 6 })
  .map((parts) => parts.join(""));
const text = fc.array(fc.oneof(hostile, fc.string()), { maxLength: 5 }).map((parts) => parts.join(""));

describe("a rule", () => {
  test.for([
    ["https://Example.com/", "example.com"],
    ["  example.com.:443/*  ", "example.com"],
    [".example.com", "*.example.com"],
    ["HTTP://example.com:80", "http://example.com"],
    ["example.com:80", "example.com:80"],
    ["bücher.example", "xn--bcher-kva.example"],
    ["github.com/Acme/**", "github.com/Acme/*"],
    ["example.com/docs/", "example.com/docs/*"],
    ["post, get example.com INSPECT private", "GET,POST example.com private inspect"],
    ["10.0.0.5:4873", "10.0.0.5:4873 private"],
    ["*.githubusercontent.com", "*.githubusercontent.com"],
  ])("%j is read as %j", ([typed, canonical]) => {
    expect(formatRule(parseRule(typed))).toBe(canonical);
  });

  test.for([
    ...["*", "*.*", "https://*/", "."].map((rule) => [rule, "every host"]),
    ...["*.com", "*.co.uk", "*.github.io", ".org", "*.internal"].map((rule) => [rule, "every site"]),
    ...["", "a..b", "exa$mple.com", "me:pw@example.com", "10.1", "0x7f000001", "[::1]", "*.1.2.3.4"].map((rule) => [
      rule,
      "not a host name",
    ]),
    ["private", "put quotes"],
    ["a.*.com", "first part"],
    ["localhost:3000", "the sandbox itself"],
    ["127.0.0.1", "the sandbox itself"],
    ["ssh://example.com", "only https and http"],
    ["example.com:70000", "a port is"],
    ["a.com b.com", "not one of the methods"],
    ["TRACE a.com", "not one of the methods"],
    ["a.com/x?y", "query"],
    ["a.com/x/../y", "cannot hold"],
    ["a.com/**/y", "only a last"],
    ["10.0.0.0/8", "range"],
  ])("%j is refused by name", ([rule, why]) => {
    expect(() => parseRule(rule)).toThrow(`bad rule ${JSON.stringify(rule)}`);
    expect(() => parseRule(rule)).toThrow(why);
  });

  test("may be written as an object", () => {
    const rule = ruleSchema.parse({ host: "Nexus.corp", port: 8443, path: "/npm/*", methods: ["get"], private: true });
    expect(formatRule(rule)).toBe("GET nexus.corp:8443/npm/* private");
    expect(ruleSchema.safeParse({ host: "*.com" }).error?.issues[0].message).toContain('bad rule "*.com"');
    expect(ruleSchema.safeParse({ host: "a.com private" }).success).toBe(false);
  });

  test("is either refused, or survives being written and read, and adds only plain words to Squid's config", () => {
    let accepted = 0;
    fc.assert(
      fc.property(nearRule, (typed) => {
        const rule = ruleSchema.safeParse(typed).data;
        if (!rule) return void expect(() => parseRule(typed)).toThrow(UsageError);
        accepted++;
        expect(parseRule(formatRule(rule))).toEqual(rule);
        const config = renderSquidConfig(policyOf(typed), SITE);
        expect(config).toMatch(/^[\n -~]*$/);
        expect(config).not.toMatch(/["'#]|\$\{|\\$|allow all/m);
        for (const line of config.split("\n").filter((each) => each.startsWith("http_access allow"))) {
          expect(line).toMatch(/ t0_port t0_host/);
        }
      }),
    );
    expect(accepted).toBeGreaterThan(200);
  });
});

describe("Squid's config", () => {
  const render = (change: (policy: EgressPolicy) => void) => {
    const policy = policyOf("a.test/x");
    policy.grants[0].credential = { header: "X-Key", value: "key" };
    policy.parent = { host: "parent.test", port: 1, tls: false, directDomains: ["b.test"], directRanges: [] };
    change(policy);
    return renderSquidConfig(policy, SITE).split("\n");
  };
  const shape = (lines: string[]) =>
    lines.map((line) => line.replace(/"(?:[^"\\%]|\\["\\]|%%)*"/, "Q").split(/\s/).length);

  test.for<[string, (policy: EgressPolicy, value: string) => unknown]>([
    ["host", (policy, host) => Object.assign(policy.grants[0], { host })],
    ["path", (policy, path) => Object.assign(policy.grants[0], { paths: [`/${path}`] })],
    ["method", (policy, method) => Object.assign(policy.grants[0], { methods: [method] })],
    ["secret", (policy, value) => Object.assign(policy.grants[0].credential, { value })],
    ["header", (policy, header) => Object.assign(policy.grants[0].credential, { header })],
    ["parent", (policy, host) => Object.assign(policy.parent, { host })],
    ["NO_PROXY", (policy, host) => Object.assign(policy.parent, { directDomains: [host] })],
  ])("keeps its lines and words, or is refused, whatever the %s", ([, set]) => {
    const usual = shape(render(() => undefined));
    fc.assert(
      fc.property(text, (value) => {
        let lines: string[];
        try {
          lines = render((policy) => set(policy, value));
        } catch (error) {
          return void expect(error).toBeInstanceOf(SandboxError);
        }
        expect(shape(lines)).toEqual(usual);
        expect(lines.join("\n")).not.toContain("${");
      }),
      { numRuns: 500 },
    );
  });

  test("carries any login for the parent as one word", () => {
    fc.assert(
      fc.property(text, text, (user, password) => {
        const lines = render((policy) => Object.assign(policy.parent, { login: { user, password } }));
        expect(lines.find((line) => line.includes("login="))).toMatch(/ login=(%[0-9a-f]{2})*:(%[0-9a-f]{2})*$/);
      }),
      { numRuns: 200 },
    );
  });

  test.for<[string[], EgressPolicy["inspect"], string[]]>([
    [["*.a.test", "x.a.test/only/*", "x.a.test", "x.a.test"], [], []],
    [["a.test/only/*", "GET b.test", "c.test inspect", "d.test"], [], ["a.test", "b.test", "c.test"]],
    [["*.a.test", "x.a.test/only/* private"], [], ["x.a.test"]],
    [["*.a.test", "b.test"], ["x.a.test", "unlisted.test"], ["x.a.test"]],
    [["x.a.test", "b.test"], ["*.a.test"], ["x.a.test"]],
    [["*.a.test", "b.test"], "all", ["*.a.test", "b.test"]],
  ])("for %j with %j inspects %j", ([rules, inspect, wanted]) => {
    const targets = planTargets({ ...policyOf(...rules), inspect });
    expect(targets.filter(({ inspected }) => inspected).map(({ host }) => host)).toEqual(wanted);
    expect(targets.map(({ host }) => host)).not.toContain("unlisted.test");
  });
});

describe("the access log", () => {
  const EMPTY = { time: 1.5, refused: "-", denied: "-", runner: "-", inspected: "-", status: "403", error: "-" };
  const line = (fields: object) => JSON.stringify({ ...EMPTY, ...fields });

  test("counts a refused tunnel once", () => {
    expect(parseLogEntry(line({ refused: "host", method: "CONNECT", url: "a.test:80" }))).toEqual({
      ...{ time: 1500, scheme: "http", host: "a.test", port: 80, method: "CONNECT" },
      ...{ allowed: false, reason: "host", by: "agent" },
    });
    expect(parseLogEntry(line({ refused: "host", method: "GET", url: "https://a.test/" }))).toBeUndefined();
  });

  test("makes nothing of a torn or foreign line", () => {
    const whole = line({ method: "GET", url: "https://a.test/" });
    for (const torn of [whole.slice(0, -1), "", "null", "[]", "{}"]) expect(parseLogEntry(torn)).toBeUndefined();
  });

  test("yields printable decisions, and rules that are safe to paste, whatever the agent asked for", () => {
    fc.assert(
      fc.property(text, text, fc.oneof(text, fc.constantFrom(...METHODS)), (host, path, method) => {
        const anywhere = parseLogEntry(line({ denied: "request", method, url: `https://${host}/${path}` }));
        if (anywhere) expect(JSON.stringify(anywhere)).toMatch(/^[ -~]*$/);
        if (anywhere) expect(ruleFor(anywhere)).toMatch(/^[\w /*.~@+=:,%-]*$/);
        const known = parseLogEntry(line({ denied: "request", method, url: `https://a.test/${path}` }));
        if (known && canBeAllowed(known)) expect(parseRule(ruleFor(known)).host).toBe("a.test");
      }),
    );
  });
});
