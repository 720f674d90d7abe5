import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { explain } from "../../src/base/errors.js";
import { allowRules, openProxy } from "../../src/controller/sandbox/proxy.js";
import { parseRule } from "../../src/egress/rule.js";
import { startContainer, stopContainer } from "../../src/engines/docker/client/containers.js";
import { runExec, startExec } from "../../src/engines/docker/client/exec.js";
import { sandboxLabels } from "../../src/engines/docker/labels.js";
import { ensureNetwork } from "../../src/engines/docker/network.js";
import { engine, removeLabelled } from "../support/docker.js";
import { Uplink } from "../support/uplink.js";
import { madeUpSecret, Origin } from "../support/walls/origin.js";
import { Rig, type Setting } from "../support/walls/rig.js";

const SECRET = madeUpSecret();
const HELLO = "hello from the origin\n200";
const PARENT_LOGIN = "dom\\me:p@ss w%rd:#";
const HOSTS = [
  "api.anthropic.com",
  "api.openai.com",
  "api.github.com",
  "gateway.test",
  "a.test",
  "b.test",
  "parent.test",
];

let uplink: Uplink;
let origin: Origin;
let rig: Rig;

beforeAll(async () => {
  uplink = await Uplink.create();
  const hosts = [...HOSTS, "later.test", "first.test", "second.test"];
  [origin, rig] = await Promise.all([Origin.start(uplink, { hosts, env: { PARENT_LOGIN } }), Rig.start(uplink, {})]);
});

afterAll(async () => {
  await rig?.remove();
  await uplink?.remove();
});

const headersOf = async (...curl: string[]) => (await origin.during(() => rig.curl(...curl))).seen.at(-1)?.headers;
const prove = () => rig.testCredentials().then(() => "proved", explain);
const claude = (env: Record<string, string>, rest?: Setting) => rig.apply({ agents: ["claude"], env, ...rest });

describe("a model's credential", () => {
  test.for([
    ["ANTHROPIC_API_KEY", "claude", "api.anthropic.com/v1/messages", { "x-api-key": SECRET }],
    ["OPENAI_API_KEY", "codex", "api.openai.com/v1/responses", { authorization: `Bearer ${SECRET}` }],
  ] as const)("%s is added by the proxy, in its own header", async ([variable, agent, place, wanted]) => {
    await rig.apply({ agents: [agent], env: { [variable]: SECRET } });
    const { result, seen } = await origin.during(prove);
    expect(result).toBe("proved");
    expect(seen.map(({ url, headers }) => headers.host + url)).toEqual([place]);
    const { authorization, "x-api-key": key } = seen[0].headers;
    expect({ authorization, "x-api-key": key }).toEqual(wanted);
  });

  test("of a subscription is sent by Claude Code alone", async () => {
    await claude({ CLAUDE_CODE_OAUTH_TOKEN: SECRET });
    const { result, seen } = await origin.during(prove);
    const senders = (isSent: boolean) =>
      seen
        .filter(({ headers }) => (headers.authorization === `Bearer ${SECRET}`) === isSent)
        .map(({ headers }) => headers["user-agent"]?.split(/[-/]/)[0]);
    expect(result).toBe("proved");
    expect(new Set(senders(true))).toEqual(new Set(["claude"]));
    expect(senders(false)).toContain("curl");
  });

  test("opens only the paths that the agent needs", async () => {
    await claude({ ANTHROPIC_API_KEY: SECRET });
    expect(await rig.curl("-d", "{}", "https://api.anthropic.com/v1/messages?beta=true")).toBe(HELLO);
    for (const path of ["/v1/files", "/v1/messages/batches", "/api/oauth/claude_cli/create_api_key"]) {
      expect(await rig.curl("-d", "{}", `https://api.anthropic.com${path}`)).toMatch(/Blocked by the sandbox.*403$/s);
    }
  });

  test("goes to a gateway, and then not to Anthropic", async () => {
    const base = "https://gateway.test:8443/claude/";
    await claude({ ANTHROPIC_BASE_URL: base, ANTHROPIC_AUTH_TOKEN: SECRET, CLAUDE_CODE_OAUTH_TOKEN: "unused" });
    const { seen } = await origin.during(prove);
    expect(seen).toMatchObject([{ url: "/claude/v1/messages", headers: { authorization: `Bearer ${SECRET}` } }]);
    expect(await rig.curl("-d", "{}", "https://api.anthropic.com/v1/messages")).toContain("not on the allowlist");
  });

  test.for([
    [401, /refuses the credential in CLAUDE_CODE_OAUTH_TOKEN.*claude setup-token/s],
    [402, /refuses to serve the account.*no credit left/s],
    [403, /refuses to serve the account.*region/s],
    [400, /^proved$/],
    // These would keep Claude Code retrying for its settings, since the origin gives every path the same status.
    [429, /^proved$/, "ANTHROPIC_API_KEY"],
    [529, /^proved$/, "ANTHROPIC_API_KEY"],
  ] as const)("is judged by an answer of %i", async ([status, verdict, variable = "CLAUDE_CODE_OAUTH_TOKEN"]) => {
    await claude({ [variable]: `status-${status}` });
    expect(await prove()).toMatch(verdict);
  });

  test("is not sent to a host that cannot be verified or reached, and the error says which", async () => {
    await claude({ ANTHROPIC_API_KEY: SECRET }, { network: { ca: [] } });
    expect(await origin.during(prove)).toEqual({ result: expect.stringMatching(/not trust.*network\.ca/s), seen: [] });
    await claude({ ANTHROPIC_BASE_URL: "https://gateway.test:444", ANTHROPIC_AUTH_TOKEN: SECRET });
    expect(await prove()).toContain("the proxy cannot reach gateway.test:444");
  });
});

describe("secrets", () => {
  test("arrive byte for byte, in any header, and as Basic authentication", async () => {
    const awkward = `a"b\\c %rm %z %% $HOME #x 'y' (z) \\n \\`;
    await rig.apply({
      secrets: {
        ONE: { host: "a.test", header: "X-One" },
        TWO: { host: "a.test", header: "X-Two", value: "id={}" },
        LOGIN: { host: "b.test", basic: "deploy:{}" },
      },
      env: { ONE: awkward, TWO: "x".repeat(1990), LOGIN: "pä:ss" },
    });
    const first = await headersOf("-H", "X-One: placeholder", "https://a.test/");
    expect([first?.["x-one"], first?.["x-two"], first?.authorization]).toEqual([
      awkward,
      `id=${"x".repeat(1990)}`,
      undefined,
    ]);
    const second = await headersOf("--user", "deploy:placeholder", "https://b.test/");
    expect([second?.authorization, second?.["x-one"]]).toEqual([
      `Basic ${Buffer.from("deploy:pä:ss").toString("base64")}`,
      undefined,
    ]);
  });

  test("the runner's GitHub writes need its own identity", async () => {
    await rig.apply({
      tracker: { from: "github", repository: "acme/app" },
      env: { GH_TOKEN: SECRET },
    });
    const close = (token: string, path = "acme/app/issues/1") =>
      headersOf(
        "--proxy-header",
        `Proxy-Authorization: Bearer ${token}`,
        "-X",
        "PATCH",
        `https://api.github.com/repos/${path}`,
      );
    const arrived = await close(rig.runnerToken);
    expect(arrived?.authorization).toBe(`Bearer ${SECRET}`);
    expect(JSON.stringify(arrived)).not.toContain(rig.runnerToken);
    expect(await close("0".repeat(64))).toBeUndefined();
    expect(await close(rig.runnerToken, "acme/other/issues/1")).toBeUndefined();
    expect((await rig.decisions()).filter(({ allowed, by }) => allowed && by === "runner")).not.toEqual([]);
  });
});

describe("behind a company's proxy", () => {
  const parent = (login = PARENT_LOGIN) => {
    const [, user, password] = /^(.*?):(.*)$/.exec(login) ?? [];
    return `http://${encodeURIComponent(user)}:${encodeURIComponent(password)}@parent.test:8080`;
  };
  const network = { allow: ["a.test", "b.test", "http://a.test"] };

  test("everything goes through it but NO_PROXY, and neither credential reaches the other party", async () => {
    await claude(
      { ANTHROPIC_API_KEY: SECRET, HTTPS_PROXY: parent(), NO_PROXY: "localhost,.b.test,10.0.0.0/8" },
      { network },
    );
    const { seen } = await origin.during(async () => {
      expect(await prove()).toBe("proved");
      for (const url of ["https://a.test/", "https://b.test/", "http://a.test/"])
        expect(await rig.curl(url)).toBe(HELLO);
      expect(await rig.curl("https://gateway.test/")).toContain("Blocked by the sandbox");
    });
    expect(seen.map(({ url, headers }) => [url, "proxy-authorization" in headers, "x-api-key" in headers])).toEqual([
      ["api.anthropic.com:443", true, false],
      ["/v1/messages", false, true],
      ["a.test:443", true, false],
      ["/", false, false],
      ["/", false, false],
      ["http://a.test/", true, false],
    ]);
  });

  test("a wrong login is named, and nothing goes round a parent that is down", async () => {
    await claude({ ANTHROPIC_API_KEY: SECRET, HTTPS_PROXY: parent("me:wrong") });
    expect(await prove()).toContain("refuses the login");
    await claude({ ANTHROPIC_API_KEY: SECRET, HTTPS_PROXY: "parent.test:8081" });
    expect(await origin.during(prove)).toEqual({ result: expect.stringContaining("cannot reach"), seen: [] });
  });
});

describe("changing the rules", () => {
  const setting = { network: { allow: ["a.test"] }, secrets: { TOKEN: { host: "b.test" } }, env: { TOKEN: SECRET } };
  const inProxy = async (script: string) => (await runExec(engine, rig.proxy, { argv: ["bash", "-c", script] })).stdout;

  test("allow takes effect at once, cuts no stream and keeps the secrets", async () => {
    await rig.apply(setting);
    const streams = await Promise.all(
      ["a.test", "b.test"].map(async (host) => {
        const argv = ["sandbox-enter", "curl", "-sN", `https://${host}/stream`];
        const stream = { exec: await startExec(engine, rig.agent, { argv }), bytes: 0 };
        stream.exec.stdout.on("data", (chunk) => (stream.bytes += chunk.length));
        return stream;
      }),
    );
    const flow = async () => {
      const before = streams.map(({ bytes }) => bytes);
      await expect.poll(() => streams.every(({ bytes }, i) => bytes > before[i] + 50), { timeout: 20_000 }).toBe(true);
    };
    await flow();
    expect(await rig.curl("https://later.test/")).toContain("later.test, port 443, is not on the allowlist");

    await allowRules(rig.sandbox, [parseRule("later.test")]);
    expect(await rig.curl("https://later.test/")).toBe(HELLO);
    expect((await headersOf("https://b.test/"))?.authorization).toBe(`Bearer ${SECRET}`);
    await flow();
    for (const { exec } of streams) exec.detach();
    await runExec(engine, rig.agent, { argv: ["bash", "-c", "kill $(pgrep -x curl)"] });
  });

  test("two at once both count", async () => {
    const hosts = ["first.test", "second.test"];
    await Promise.all(hosts.map((host) => allowRules(rig.sandbox, [parseRule(host)])));
    for (const host of hosts) expect(await rig.curl(`https://${host}/`)).toBe(HELLO);
  });

  test("the same walls again reload nothing", async () => {
    const written = () => inProxy("stat --format %i,%y /run/proxy/squid.conf");
    const before = await written();
    await rig.apply(setting);
    expect(await written()).toBe(before);
    await rig.apply({ ...setting, env: { TOKEN: "changed" } });
    expect(await written()).not.toBe(before);
    expect((await headersOf("https://b.test/"))?.authorization).toBe("Bearer changed");
  });

  test("a config that Squid rejects changes nothing, and its error quotes no secret", async () => {
    await rig.apply(setting);
    // This range has the right shape, and only Squid knows that it is none.
    const parent = { host: "parent.test", port: 8080, tls: false, directDomains: [], directRanges: ["1.2.3.4.5/8"] };
    const policy = { ...rig.walls.policy, parent };
    const error = await (await openProxy(rig.sandbox)).configure({ policy }).then(String, explain);
    expect(error).toContain("Squid rejects the new rules");
    expect(error).not.toContain(SECRET);
    expect(await rig.curl("https://a.test/")).toBe(HELLO);
  });

  test("a full log is set aside, and the decisions go on", async () => {
    await inProxy("printf '%9000000s\\n' filler >>/var/log/proxy/access.log");
    await expect.poll(() => inProxy("ls /var/log/proxy"), { timeout: 20_000 }).toBe("access.log\naccess.log.1\n");
    await rig.curl("https://after.test/");
    expect(await inProxy("stat --format %a /var/log/proxy/access.log; cat /var/log/proxy/access.log")).toMatch(
      /^644\n.*after\.test/s,
    );
    const hosts = (await rig.decisions()).map(({ host }) => host);
    expect([hosts.includes("later.test"), hosts.at(-1)]).toEqual([true, "after.test"]);
  });

  test("a Squid that dies comes back", async () => {
    await inProxy("kill -KILL $(</run/proxy/pid)");
    await expect.poll(() => rig.curl("https://a.test/"), { timeout: 20_000 }).toBe(HELLO);
  });

  test("a stopped proxy lets nothing out and forgets the secrets, but not its CA or what was allowed", async () => {
    await claude({ ANTHROPIC_API_KEY: SECRET });
    const { ca, runnerToken } = rig;
    await stopContainer(engine, rig.proxy, 0);
    expect(await origin.during(prove)).toEqual({ result: expect.stringContaining("proxy down"), seen: [] });
    await expect(allowRules(rig.sandbox, [])).rejects.toThrow("is down");
    expect((await rig.decisions()).length).toBeGreaterThan(0);

    await startContainer(engine, rig.proxy);
    expect(await inProxy(`grep -rl -e ${SECRET} -e later.test /run/proxy /var/lib/proxy`)).toBe(
      "/var/lib/proxy/allowed\n",
    );
    await expect(allowRules(rig.sandbox, [])).rejects.toThrow("has no rules yet");
    await rig.apply(setting);
    expect([rig.ca, rig.runnerToken]).toEqual([ca, runnerToken]);
    expect(await rig.curl("https://later.test/")).toBe(HELLO);
  });
});

test("two calls at once make one network, beside a subnet that is taken", async () => {
  const identity = { ...rig.identity, name: "twice" };
  const labels = sandboxLabels(identity);
  try {
    const { subnet } = await ensureNetwork(engine, identity);
    await removeLabelled(labels);
    const IPAM = { Driver: "default", Config: [{ Subnet: subnet }] };
    await engine.docker.createNetwork({ Name: `${uplink.name}-squatter`, Internal: true, IPAM, Labels: labels });
    const [one, two] = await Promise.all([ensureNetwork(engine, identity), ensureNetwork(engine, identity)]);
    expect(one).toEqual(two);
    expect(one.subnet).not.toBe(subnet);
  } finally {
    await removeLabelled(labels);
  }
});
