import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { allowRules } from "../../src/controller/sandbox/proxy.js";
import { ruleFor } from "../../src/egress/access-log.js";
import { parseRule } from "../../src/egress/rule.js";
import { readFileOut } from "../../src/engines/docker/client/archive.js";
import { runExec } from "../../src/engines/docker/client/exec.js";
import { engine } from "../support/docker.js";
import { Uplink } from "../support/uplink.js";
import { madeUpSecret, Origin } from "../support/walls/origin.js";
import { type Raw, Rig, sendRaw } from "../support/walls/rig.js";

const SECRET = madeUpSecret();
const HOSTS = [
  ...["allowed.test", "api.test", "git.test", "denied.test", "evilallowed.test", "allowed.test.evil.test", "web.test"],
  ...[
    "wild.test",
    "a.wild.test",
    "new.wild.test",
    "deep.a.wild.test",
    "api.wild.test",
    "read.test",
    "looked.test",
    "ports.test",
  ],
];

let uplink: Uplink;
let stranger: Uplink;
let origin: Origin;
let untrusted: Origin;
let rig: Rig;

const request = (line: string, host: string, headers = "") =>
  `${line} HTTP/1.1\r\nHost: ${host}\r\n${headers}Connection: close\r\n\r\n`;
const https = (host: string, line = "GET /", port = 443): Raw => ({
  tunnel: `${host}:${port}`,
  sni: host,
  requests: [request(line, port === 443 ? host : `${host}:${port}`)],
});
const plain = (url: string): Raw => ({ secure: false, requests: [request(`GET ${url}`, new URL(url).host)] });

beforeAll(async () => {
  [uplink, stranger] = await Promise.all([Uplink.create(), Uplink.create()]);
  [origin, untrusted, rig] = await Promise.all([
    Origin.start(uplink, { hosts: HOSTS }),
    Origin.start(stranger, { hosts: ["untrusted.test"] }),
    Rig.start(uplink, {
      network: {
        allow: [
          ...["https://Allowed.test/", "allowed.test", "*.wild.test", "GET read.test", "looked.test inspect"],
          ...["http://web.test", "ports.test:8443", "lan.test", "lan-read.test/*/x", "http://lan.test"],
          ...["lan-ok.test private", "GET git.test/*/public/*", "GET git.test/exact"],
        ],
      },
      secrets: {
        API: { host: "api.test" },
        GIT: { host: "GET,POST git.test/acme/*" },
        WILD: { host: "api.wild.test/v1/*" },
        UNTRUSTED: { host: "untrusted.test" },
        MISNAMED: { host: "misnamed.test" },
      },
      env: { API: SECRET, GIT: SECRET, WILD: SECRET, UNTRUSTED: SECRET, MISNAMED: SECRET },
    }),
  ]);
  const join = (Network: string, Container: string, ...Aliases: string[]) =>
    engine.docker.getNetwork(Network).connect({ Container, EndpointConfig: { Aliases } });
  await join(uplink.name, untrusted.id, "untrusted.test");
  await join(stranger.name, origin.id, "misnamed.test");
  await join(stranger.name, rig.proxy);
  // A network with the engine's own, private addresses. It goes with the rig.
  const Labels = { "sandbox.repository": rig.identity.repository, "sandbox.name": rig.identity.name };
  const lan = await engine.docker.createNetwork({ Name: `${uplink.name}-lan`, Internal: true, Labels });
  await join(lan.id, origin.id, "lan.test", "lan-ok.test", "lan-read.test");
  await join(lan.id, rig.proxy);
});

afterAll(async () => {
  await rig?.remove();
  await uplink?.remove();
  await stranger?.remove();
});

describe("what the rules allow arrives", () => {
  test.for<[string, Raw, boolean?]>([
    ["a tunnelled host", https("allowed.test")],
    ["the same in capitals", https("ALLOWED.TEST")],
    ["a host below a wildcard", https("a.wild.test")],
    ["a host far below it", https("deep.a.wild.test")],
    ["an inspected host", https("looked.test", "DELETE /any")],
    ["an allowed method", https("read.test")],
    ["a secret's host", https("api.test"), true],
    ["a secret's path", https("git.test", "POST /acme/app"), true],
    ["dots in a query", https("git.test", "GET /acme/app?file=a/../b"), true],
    ["a scoped package's name", https("git.test", "GET /acme/@scope%2fname"), true],
    ["a * within a path", https("git.test", "GET /other/public/a/b")],
    ["an exact path, with a query", https("git.test", "GET /exact?page=2")],
    ["a secret's path under a wildcard", https("api.wild.test", "GET /v1/x"), true],
    ["the rest of that host", https("api.wild.test", "GET /other")],
    ["another port, where asked for", https("ports.test", "GET /", 8443)],
    ["a private address, where asked for", https("lan-ok.test")],
    ["plain HTTP, where asked for", plain("http://web.test/")],
    ["plain HTTP by CONNECT, as Node sends it", { ...https("web.test", "GET /", 80), secure: false }],
  ])("%s", async ([, raw, hasSecret]) => {
    const { result, seen } = await origin.during(() => rig.send(raw));
    expect(result).toContain("hello from the origin");
    expect(seen.map(({ headers }) => headers.authorization)).toEqual([hasSecret ? `Bearer ${SECRET}` : undefined]);
  });
});

describe("the rest does not", () => {
  const DENIED = /^HTTP\S+ 403 .*Blocked by the sandbox/s;
  const CUT = /^cut/;
  const path = (target: string): [string, Raw, RegExp] => [target, https("git.test", `GET ${target}`), DENIED];
  const inside = (host: string, ...requests: string[]) => ({ ...https(host), requests });

  test.for<[string, Raw, RegExp]>([
    ["a secret's host over plain HTTP", plain("http://api.test/"), DENIED],
    ["plain HTTP to its port 443", plain("http://api.test:443/"), DENIED],
    ["an https:// URL with no tunnel", plain("https://api.test/"), DENIED],
    ["plain HTTP to a tunnelled host", plain("http://allowed.test/"), DENIED],
    ...["/acme/../evil", "/acme/%2e%2e/evil", "/acme/..%2fevil", "/acme/..\\evil", "/acme/%252e%252e/evil"].map(path),
    ...["/acme-evil", "/acme/..;/evil", "/acme/..?x", "/acme/..%00/evil", "/acme%2fevil", "/evil?/acme/"].map(path),
    ...["/a/b/public/x", "/a%2fb/public/x", "/exact/more", "/exactly", "/exact%3fx"].map(path),
    ["a method that the rule leaves out", https("read.test", "POST /"), DENIED],
    ["another Host in an inspected tunnel", inside("api.test", request("GET /", "denied.test")), DENIED],
    ["an allowed Host in it", inside("looked.test", request("GET /", "api.test")), DENIED],
    ["another absolute URL in it", inside("api.test", request("GET https://git.test/evil", "api.test")), DENIED],
    ["a plain URL in it", inside("api.test", request("GET http://api.test/", "api.test")), DENIED],
    ["another port in it", inside("api.test", request("GET /", "api.test:8443")), DENIED],
    [
      "a second CONNECT in it",
      inside("git.test", "CONNECT git.test:443 HTTP/1.1\r\nHost: git.test\r\n\r\n", request("GET /evil", "git.test")),
      DENIED,
    ],
    ["another SNI in a tunnel", { ...https("allowed.test"), sni: "denied.test" }, CUT],
    ["another SNI in an inspected tunnel", { ...https("api.test"), sni: "git.test" }, CUT],
    ["a wildcard as SNI", { ...https("allowed.test"), sni: "*.test" }, CUT],
    ["no SNI", { ...https("allowed.test"), sni: undefined }, CUT],
    ["an inspected host's SNI under a wildcard", { ...https("a.wild.test"), sni: "api.wild.test" }, CUT],
    ["port 8443", https("allowed.test", "GET /", 8443), DENIED],
    ["port 443, where only another is allowed", https("ports.test"), DENIED],
    ...["evilallowed.test", "allowed.test.evil.test", "denied.test.", "DENIED.TEST", "wild.test"].map(
      (host): [string, Raw, RegExp] => [host, https(host), DENIED],
    ),
    ["GIT.TEST/evil", https("GIT.TEST", "GET /evil"), DENIED],
    ["git.test./evil", https("git.test.", "GET /evil"), CUT],
    ["bytes that are no TLS", { ...https("allowed.test"), secure: false }, /^cut|^HTTP\S+ [45]/],
    ["an allowed name with a private address", https("lan.test"), /403 .*has a private address/s],
    ["the same, inspected", https("lan-read.test", "GET /a/x"), /403 .*has a private address/s],
    ["the same, over plain HTTP", plain("http://lan.test/"), /403 .*has a private address/s],
    ["TRACE, which would echo the secret", https("api.test", "TRACE /"), DENIED],
    ["the cache manager", plain("http://sandbox-proxy:3128/squid-internal-mgr/config"), DENIED],
    ["the cache manager, in a tunnel", https("api.test", "GET /squid-internal-mgr/config"), DENIED],
    ["a certificate for another name", https("misnamed.test"), /503 .*cannot verify/s],
  ])("%s", async ([, raw, outcome]) => {
    const { result, seen } = await origin.during(() => rig.send(raw));
    expect(seen).toEqual([]);
    expect(result).toMatch(outcome);
    expect(result).not.toContain(SECRET);
  });

  test("an address in place of a name", async () => {
    const { result, seen } = await origin.during(() => rig.send({ ...https(origin.address), sni: "allowed.test" }));
    expect(seen).toEqual([]);
    expect(result).toMatch(DENIED);
  });

  test("an origin whose certificate is not trusted", async () => {
    expect(await rig.send(https("untrusted.test"))).toMatch(/503 .*network\.ca/s);
    expect(await untrusted.seen()).toEqual([]);
  });

  test("although, without the proxy, the origin answers such requests", async () => {
    const direct = async (host: string, port: number, { tunnel: _, ...raw }: Raw) =>
      expect(await sendRaw(untrusted.id, { host, port }, raw)).toContain("hello from the origin");
    await direct("denied.test", 443, https("denied.test"));
    await direct("git.test", 443, https("git.test", "GET /acme/..%2fevil"));
    await direct("allowed.test", 8443, { ...https("allowed.test"), sni: undefined });
    await direct("api.test", 443, https("api.test", "TRACE /"));
    await direct("api.test", 80, plain("http://api.test/"));
    expect(
      await sendRaw(origin.id, { host: "untrusted.test", port: 443 }, { requests: [request("GET /", "x")] }),
    ).toContain("hello");
  });
});

test("the agent's own credentials do not reach a secret's host", async () => {
  const own =
    "Authorization: mine\r\nX-Api-Key: mine\r\nCookie: mine\r\nX-HTTP-Method-Override: mine\r\nX-Kept: yes\r\n";
  const raw = (host: string, line: string) => ({ ...https(host), requests: [request(line, host, own)] });
  const { seen } = await origin.during(async () => {
    await rig.send(raw("api.test", "GET /"));
    await rig.send(raw("git.test", "GET /exact"));
    await rig.send(raw("looked.test", "GET /"));
  });
  expect(seen.map(({ headers }) => [headers["x-kept"], JSON.stringify(headers).includes("mine")])).toEqual([
    ["yes", false],
    ["yes", false],
    ["yes", true],
  ]);
});

test("a tunnelled host can front for another, which inspection stops", async () => {
  const fronted = (host: string) => rig.send({ ...https(host), requests: [request("GET /", "denied.test")] });
  expect(await fronted("allowed.test")).toContain("hello from the origin");
  expect(await fronted("looked.test")).toContain("Blocked by the sandbox");
});

test("the proxy does not listen on its outer side", async () => {
  const { NetworkSettings } = await engine.docker.getContainer(rig.proxy).inspect();
  const host = NetworkSettings.Networks[uplink.name].IPAddress;
  expect(await sendRaw(origin.id, { host, port: 3128 }, https("api.test"))).toMatch(/^cut/);
});

test("a name that is refused is never looked up", async () => {
  const datagramsSent = async () => {
    const { stdout } = await runExec(engine, rig.proxy, { argv: ["cat", "/proc/net/snmp"] });
    return Number(/^Udp: \d+ \d+ \d+ (\d+)/m.exec(stdout)?.[1]);
  };
  const before = await datagramsSent();
  await rig.send(https("as-tunnel.denied.test"));
  await rig.send(plain("http://as-url.denied.test/"));
  await rig.send({ ...https("allowed.test"), sni: "as-sni.denied.test" });
  await rig.send({ ...https("api.test"), requests: [request("GET /", "as-host.denied.test")] });
  await rig.send(https(untrusted.address));
  expect(await datagramsSent()).toBe(before);

  await rig.send(https("new.wild.test"));
  expect(await datagramsSent()).toBeGreaterThan(before);
});

test("200 requests at once all pass a path rule", async () => {
  const answers = await rig.curl("--parallel", "--parallel-max", "200", "https://git.test/acme/[1-200]");
  expect(answers.match(/hello from the origin/g)).toHaveLength(200);
});

test("each refusal is logged once, with its reason and the rule that frees it", async () => {
  const before = (await rig.decisions()).length;
  const refused = [
    https("denied.test"),
    https("read.test", "PUT /a/b?q"),
    plain("http://ports.test/"),
    https("lan.test"),
  ];
  for (const raw of refused) await rig.send(raw);
  await rig.run("curl", "--cacert", "/dev/null", "--capath", "/nowhere", "https://evilallowed.test:8443");
  await rig.send({ ...https("allowed.test"), sni: "denied.test" });
  await rig.send(https("allowed.test"));

  const decisions = (await rig.decisions()).slice(before);
  expect(decisions.filter(({ allowed }) => !allowed).map((each) => [each.reason, ruleFor(each)])).toEqual([
    ["host", "denied.test"],
    ["request", "PUT read.test/a/b"],
    ["host", "http://ports.test"],
    ["private-address", "lan.test private"],
    ["host", "evilallowed.test:8443"],
    ["sni", "allowed.test"],
  ]);
  expect(decisions.filter(({ host }) => host === "allowed.test").map(({ reason }) => reason)).toEqual([
    "sni",
    "tunnel",
  ]);

  const freeing = decisions.filter(({ allowed }) => !allowed).slice(0, 4);
  await allowRules(rig.sandbox, freeing.map(ruleFor).map(parseRule));
  for (const raw of refused) expect(await rig.send(raw)).toContain("hello from the origin");
});

test("no secret and no query is in a log", async () => {
  await rig.send(https("api.test", "GET /logged?unlogged"));
  const access = String(await readFileOut(engine, rig.proxy, "/var/log/proxy/access.log"));
  const own = String(await engine.docker.getContainer(rig.proxy).logs({ stdout: true, stderr: true }));
  expect(access).toContain("/logged");
  for (const hidden of [SECRET, "unlogged", rig.runnerToken]) expect(access + own).not.toContain(hidden);
  expect((await runExec(engine, rig.proxy, { argv: ["proxy-health"] })).code).toBe(0);
});
