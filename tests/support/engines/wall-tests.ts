import { describe, expect, test } from "vitest";
import type { Project } from "../project.js";
import type { Uplink } from "../uplink.js";
import { madeUpSecret, type Origin } from "../walls/origin.js";
import type { Parts } from "./docker-probe.js";
import { probe, traits } from "./under-test.js";

// What must hold of a sandbox, whichever engine runs it, and also where Compose has made it.

export const SECRETS = { CLAUDE_CODE_OAUTH_TOKEN: madeUpSecret(), GH_TOKEN: madeUpSecret(), ACME: madeUpSecret() };
export const HELLO = "hello from the origin";
export const BLOCKED = "Blocked by the sandbox";

/** The origin's names, and what sandbox.yaml is to say of them. */
export const HOSTS = ["api.anthropic.com", "github.com", "acme.test", "listed.test", "unlisted.test"];
export const WALLS_CONFIG = {
  network: { allow: ["listed.test"] },
  secrets: { ACME: { host: "acme.test" } },
  github: { access: "read", repository: "acme/app" },
};

type Subject = {
  uplink: Uplink;
  origin: Origin;
  project: Project;
  /** Two sandboxes that are set up. The first has had a run. */
  one: Parts;
  two: Parts;
  /** Containers of the first, other than those two, whose settings and logs must show no secret. */
  others?: string[];
  /** All that its commands print of the run. */
  printed(): Promise<string[]>;
  /** Starts the first one's proxy again. */
  repair(): Promise<unknown>;
};

const ALL = ["tcp", "udp", "icmp"];

async function asAgent(parts: Parts, ...argv: string[]) {
  const { stdout, stderr } = await probe.runAsAgent(parts, argv);
  return stdout + stderr;
}
const curl = (from: Parts, ...args: string[]) => asAgent(from, "curl", "-sS", "--max-time", "4", ...args);

export function testWalls(subject: () => Subject) {
  describe("the walls", () => {
    test("pass a listed host, and nothing else", async () => {
      const { one, origin } = subject();
      expect(await curl(one, "https://listed.test/")).toContain(HELLO);
      const urls = [
        "https://unlisted.test/",
        "http://listed.test/",
        "https://listed.test:8443/",
        "https://api.anthropic.com/v1/files",
      ];
      expect(await origin.during(() => Promise.all(urls.map((url) => curl(one, url))))).toEqual({
        result: urls.map(() => expect.stringContaining(BLOCKED)),
        seen: [],
      });
      const direct = await origin.during(() => curl(one, "--noproxy", "*", `http://${origin.address}/`));
      expect(direct).toEqual({ result: expect.stringContaining(traits.unreachable), seen: [] });
    });

    test("add the credentials, and leave them nowhere", async () => {
      const { one, origin, project, others = [], printed } = subject();
      const { seen } = await origin.during(async () => {
        await curl(one, "-d", "{}", "-H", "Authorization: mine", "https://api.anthropic.com/v1/messages");
        await curl(one, "https://github.com/acme/app/info/refs?service=git-upload-pack");
        await curl(one, "https://acme.test/");
      });
      expect(seen.map(({ headers }) => headers.authorization)).toEqual([
        `Bearer ${SECRETS.CLAUDE_CODE_OAUTH_TOKEN}`,
        `Basic ${btoa(`x-access-token:${SECRETS.GH_TOKEN}`)}`,
        `Bearer ${SECRETS.ACME}`,
      ]);

      const places = [...(await printed()), await project.git("log", "--all", "--patch"), await asAgent(one, "env")];
      for (const name of [one.agent, one.proxy, ...others]) places.push(await probe.describe(name));
      const folders = {
        [one.agent]: ["/etc", "/home/agent", "/tmp", "/var/lib/sandbox", "/workspace"],
        [one.proxy]: ["/var/lib/proxy"],
      };
      for (const [container, paths] of Object.entries(folders)) {
        for (const path of paths) places.push(...(await probe.readFiles(container, path)));
      }
      places.push((await probe.run(one.agent, ["bash", "-c", "cat /proc/[0-9]*/{environ,cmdline}"])).stdout);

      const all = places.join("\n");
      expect(all).toContain("ACME=held-by-the-sandbox-proxy");
      expect(Object.keys(SECRETS).filter((name) => all.includes(SECRETS[name]))).toEqual([]);
      const config = await probe.run(one.proxy, ["cat", "/run/proxy/squid.conf"]);
      expect(config.stdout).toContain(SECRETS.ACME);
    });

    test("hide the runner's identity from the agent", async () => {
      const { one } = subject();
      const token = (await probe.run(one.proxy, ["cat", "/var/lib/proxy/runner-token"])).stdout.trim();
      const dump =
        "cat /proc/[0-9]*/{environ,cmdline}; grep -rh '' /etc/sandbox /var/lib/sandbox /home/agent /workspace /tmp /run";
      const found = await asAgent(one, "bash", "-c", dump);
      expect([token.length, found.includes("HTTPS_PROXY="), found.includes(token)]).toEqual([64, true, false]);
    });

    test("leave the agent no privilege, no namespace, no second network and no file of the host", async () => {
      const { one } = subject();
      const { inside, settings } = await probe.confinement(one);
      expect(inside).toEqual({ interfaces: 1, ipv6: traits.ipv6, uid: 1000, capabilities: false });
      expect(settings).toMatchObject({
        ...{ networks: [one.network], dns: ["127.0.0.1"], binds: [] },
        ...{ isPrivileged: false, canGainPrivileges: false },
      });
      expect(await asAgent(one, "unshare", "--user", "true")).toContain("Operation not permitted");
    });
  });

  describe("there is no way", () => {
    test("to the engine's host, which a network that is merely internal would reach", async () => {
      const { one, uplink } = subject();
      expect(await probe.waysToHost(one, uplink)).toEqual({ walled: [], unwalled: ALL });
    });

    test("to another sandbox, or to its proxy", async () => {
      const { one, two } = subject();
      const unwalled = traits.pings ? ALL : ["tcp", "udp"];
      expect(await probe.waysToNeighbour(one, two)).toEqual({ walled: [], unwalled });
      const address = await probe.proxyAddress(two);
      const through = ["--insecure", "--proxy", `${address}:3128`, "https://acme.test/"];
      expect(await curl(one, ...through)).toContain(traits.unreachable);
      expect(await curl(two, ...through)).toContain(HELLO);
    });

    test("to a credential, for a container that has joined the sandbox's network", async () => {
      const { two } = subject();
      const address = await probe.proxyAddress(two);
      const argv = ["curl", "-sSk", "--proxy", `${address}:3128`, "https://acme.test/"];
      const { stdout } = await probe.runAsIntruder(two, argv);
      expect(stdout).toContain(BLOCKED);
    });

    test("to a DNS server, be it asked directly or through the engine", async () => {
      const { one, origin, uplink } = subject();
      const ask = (server: string) => [
        "node",
        "--eval",
        `const r = new dns.Resolver({ timeout: 1500, tries: 1 }); r.setServers(["${server}"]); r.resolve4("x.dns.test", () => {})`,
      ];
      expect((await origin.during(() => probe.run(one.agent, ask(origin.address)))).seen).toEqual([]);
      expect(await asAgent(one, "bash", "-c", "getent hosts acme.test; echo $?")).toBe("2\n");

      // The network alone holds, even for a container whose resolver is told to forward.
      expect(await probe.forwardedQueries(one, uplink, origin, ask)).toEqual({ walled: [0, 0], unwalled: [1, 1] });
    });

    test("out while the proxy is down", async () => {
      const { one, origin, repair } = subject();
      await probe.stop(one.proxy);
      const { seen } = await origin.during(() =>
        Promise.all([curl(one, "https://acme.test/"), curl(one, "--noproxy", "*", `http://${origin.address}/`)]),
      );
      expect(seen).toEqual([]);
      await repair();
      await expect.poll(() => curl(one, "https://acme.test/"), { timeout: 30_000 }).toContain(HELLO);
    });
  });
}
