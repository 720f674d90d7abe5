import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { githubToken } from "../../src/backlog/trackers/github/token.js";
import { explain, UsageError } from "../../src/base/errors.js";
import { trackerSections } from "../../src/config/tracker-settings.js";
import { parentOf } from "../../src/config/walls/parent.js";
import { resolveWalls } from "../../src/config/walls/resolve.js";
import { networkSchema, secretsSchema, wallsToApprove } from "../../src/config/walls/schema.js";
import { createAuthority } from "../../src/controller/demo/certificates.js";
import { findNpmRegistry } from "../../src/controller/load/npm-registry.js";
import { freeSubnets, parseRoutes } from "../../src/engines/docker/subnets.js";

const root = mkdtempSync(join(tmpdir(), "sandbox-test-"));
afterAll(() => rmSync(root, { recursive: true }));

function write(name: string, content: string) {
  mkdirSync(dirname(join(root, name)), { recursive: true });
  writeFileSync(join(root, name), content, { mode: 0o755 });
  return join(root, name);
}

async function resolve({ network = {}, secrets = {}, env: given = {}, ...rest }) {
  const env = { HOME: root, PATH: join(root, "nothing"), npm_config_registry: "https://npm.test", ...given };
  return resolveWalls({
    network: networkSchema.parse(network),
    secrets: secretsSchema.parse(secrets),
    agents: ["command"],
    layerHosts: ["packages.test", "GET files.packages.test"],
    needCredential: true,
    npmRegistry: await findNpmRegistry(env),
    env,
    ...rest,
  });
}
const said = ({ notices }) => notices.map(({ text }) => text).join("\n");

describe("credentials", () => {
  test("a subscription wins over an API key, and that is said", async () => {
    const walls = await resolve({
      agents: ["claude"],
      env: { CLAUDE_CODE_OAUTH_TOKEN: "real-1", ANTHROPIC_API_KEY: "real-2" },
    });
    expect(said(walls)).toMatch(/subscription.*ANTHROPIC_API_KEY is not used/);
    expect(walls.agentEnv).toHaveProperty("CLAUDE_CODE_OAUTH_TOKEN");
    expect(walls.agentEnv).not.toHaveProperty("ANTHROPIC_API_KEY");
    expect(JSON.stringify(walls.policy)).not.toContain("real-2");
  });

  test("only the policy holds a real one", async () => {
    const walls = await resolve({
      github: { access: "full", repository: "acme/app" },
      tracker: { from: "github", repository: "acme/app" },
      secrets: { ACME: { host: "acme.test" } },
      env: {
        ACME: "real-1",
        ANTHROPIC_API_KEY: "real-2",
        OPENAI_API_KEY: "real-3",
        GH_TOKEN: "real-4",
        npm_config_registry: "https://me:real-5@npm.test",
      },
    });
    const { policy, ...rest } = walls;
    expect(new Set(JSON.stringify(policy).match(/real-\d/g)).size).toBe(4);
    expect(JSON.stringify(rest)).not.toContain("real-");
  });

  test.for([
    [{ agents: ["claude"], env: { ANTHROPIC_API_KEY: " " } }, "claude setup-token"],
    [{ agents: ["codex"] }, "CODEX_API_KEY"],
    [{ secrets: { ACME: { host: "acme.test" } } }, "the secret ACME is not set"],
    [{ github: { access: "read", repository: "acme/app" } }, "gh auth login"],
  ] as const)("a missing one stops a run, and only warns without one: %j", async ([input, remedy]) => {
    const error = await resolve(input).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UsageError);
    expect(explain(error)).toContain(remedy);
    expect(said(await resolve({ ...input, needCredential: false }))).toContain(remedy);
  });

  test.for([
    [{ ANTHROPIC_API_KEY: "real\nhttp_access allow all" }, "line break"],
    [{ ANTHROPIC_API_KEY: "real".repeat(600) }, "longer than"],
    [{ ANTHROPIC_AUTH_TOKEN: "real", ANTHROPIC_BASE_URL: "http://gateway.test" }, "verified TLS"],
    [{ ANTHROPIC_AUTH_TOKEN: "x", ANTHROPIC_BASE_URL: "https://me:real@gateway.test" }, "without a login"],
    [{ HTTPS_PROXY: "socks5://me:real@proxy.test:1080" }, "SOCKS"],
  ] as const)("one that cannot be used is refused without being shown (%#)", async ([env, why]) => {
    const words = await resolve({ agents: env.HTTPS_PROXY ? [] : ["claude"], env }).then(String, explain);
    expect(words).toContain(why);
    expect(words).not.toContain("real");
  });

  test("a command needs none, and is not stopped by a stale gateway", async () => {
    expect((await resolve({})).rules).toEqual(["npm.test private", "packages.test", "GET files.packages.test"]);
    expect((await resolve({ env: { ANTHROPIC_API_KEY: "x" } })).rules).toContain(
      "POST api.anthropic.com/v1/messages (with a credential)",
    );
    const stale = await resolve({ env: { ANTHROPIC_API_KEY: "x", ANTHROPIC_BASE_URL: "http://localhost:4000" } });
    expect([stale.rules.length, said(stale)]).toEqual([3, expect.stringContaining("ANTHROPIC_BASE_URL")]);
  });

  test("GitHub's token comes from GH_TOKEN, GITHUB_TOKEN or gh, in that order", async () => {
    const PATH = dirname(write("gh/gh", "#!/bin/sh\necho from-gh\n"));
    expect(await githubToken({ PATH, GH_TOKEN: "a", GITHUB_TOKEN: "b" })).toBe("a");
    expect(await githubToken({ PATH, GITHUB_TOKEN: "b" })).toBe("b");
    expect(await githubToken({ PATH })).toBe("from-gh");
  });
});

test("defaults can be taken away, all or some", async () => {
  expect((await resolve({ network: { defaults: false, allow: ["a.test"] } })).rules).toEqual(["a.test"]);
  const some = await resolve({ network: { remove: ["npm.test", "*.packages.test", "typo.test"] } });
  expect([some.rules, said(some)]).toEqual([["packages.test"], expect.stringContaining("typo.test is not among")]);
});

test("of a CA file only the certificates are taken", async () => {
  const authority = await createAuthority("company");
  const ca = write("ca.pem", (await authority.issue(["a.test"])).key + authority.pem);
  expect((await resolve({ network: { ca } })).cas.join("")).toMatch(
    /^-----BEGIN CERTIFICATE[^-]*-----[^-]+-----END CERTIFICATE-----\n$/,
  );
  await expect(resolve({ network: { ca: write("not.pem", "words") } })).rejects.toThrow("cannot use network.ca");
  expect(said(await resolve({ env: { NODE_EXTRA_CA_CERTS: join(root, "gone") } }))).toContain("left out");
});

test("each change of meaning changes what the user is asked to approve", () => {
  const secret = (more: object) => ({ secrets: { A: { host: "a.test", ...more } } });
  const configs = [
    ...["a.test", "a.test private", "GET a.test", "http://a.test", "a.test/x"].map((rule) => ({
      network: { allow: [rule] },
    })),
    ...[{ ca: "a.pem" }, { uplink: "other" }].map((network) => ({ network })),
    ...[{}, { host: "b.test" }, { header: "X-A" }, { value: "x {}" }, { basic: "x {}" }].map(secret),
    ...["read", "issues", "push", "full"].map((access) => ({ github: { access } })),
    { network: { defaults: false, inspect: true }, github: { access: "none" } },
  ];
  const lines = configs.map(({ network = {}, secrets = {}, github = {} }) =>
    wallsToApprove({
      network: networkSchema.parse(network),
      secrets: secretsSchema.parse(secrets),
      github: trackerSections.github.parse(github),
    }).join(),
  );
  expect(new Set(lines).size).toBe(configs.length);
  expect(lines.at(-1)).toBe("");
});

test.for([
  { host: "http://a.test" },
  { host: "*.a.test" },
  { host: "a.test", header: "Host" },
  { host: "a.test", value: "no slot" },
])("a secret cannot be %j", (secret) => expect(secretsSchema.safeParse({ A: secret }).success).toBe(false));

describe("the npm registry", () => {
  test("is the user's, not that of a project from which npx was started", async () => {
    const HOME = dirname(write("user/.npmrc", "; registry=https://old.test\nregistry = https://mirror.test/npm/\n"));
    const project = dirname(write("project/.npmrc", "registry=https://planted.test\n"));
    const env = { HOME, npm_config_registry: "https://planted.test" };
    expect(await findNpmRegistry({ ...env, npm_config_local_prefix: project })).toBe("https://mirror.test/npm/");
    expect(await findNpmRegistry(env)).toBe("https://planted.test");
  });

  test("is asked of npm once, and again when its global config changes", async () => {
    const HOME = dirname(write("bare/.profile", ""));
    const global = write("npmrc", "registry=https://global.test/\n");
    const env = { HOME, PATH: process.env.PATH, NPM_CONFIG_GLOBALCONFIG: global };
    expect(await findNpmRegistry(env)).toBe("https://global.test/");
    expect(await findNpmRegistry({ ...env, PATH: HOME })).toBe("https://global.test/");
    writeFileSync(global, readFileSync(global, "utf8").replace("global", "moved"));
    expect(await findNpmRegistry(env)).toBe("https://moved.test/");
  });
});

test("a proxy on the host's localhost is reached by the engine's name for it", () => {
  expect(parentOf({ http: "localhost:3128", no: "*.corp.test, 10.0.0.0/8,10.1.1.1,::1,a.test:80" })).toEqual({
    ...{ host: "host.docker.internal", port: 3128, tls: false },
    ...{ directDomains: ["corp.test", "a.test"], directRanges: ["10.0.0.0/8", "10.1.1.1/32"] },
  });
  expect(parentOf({ https: "proxy.test:1", no: "*" })).toBeUndefined();
});

test("the subnet avoids the host's LAN and VPN", () => {
  const routes = parseRoutes(
    ["Iface Destination Gateway Flags RefCnt Use Metric Mask", "eth0 00000000 0101A8C0 0003 0 0 0 00000000"]
      .concat("tun0 00000080 00000000 0003 0 0 0 00000080", "tun0 0000000A 00000000 0001 0 0 0 000000FF")
      .join("\n"),
  );
  expect(routes).toEqual(["10.0.0.0/8"]);
  const [first, second] = freeSubnets("a", []);
  expect(freeSubnets("a", routes)[0]).toMatch(/^172\.30\./);
  expect(freeSubnets("a", [first.replace("/27", "/32"), "fe80::1/64"])[0]).toBe(second);
});
