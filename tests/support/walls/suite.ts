import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { copyOut } from "../../../src/engines/docker/client/archive.js";
import { inspectConfinement } from "../../../src/engines/docker/client/confinement.js";
import {
  createContainer,
  removeContainer,
  startContainer,
  stopContainer,
} from "../../../src/engines/docker/client/containers.js";
import { runExec } from "../../../src/engines/docker/client/exec.js";
import { deleteNetwork } from "../../../src/engines/docker/client/networks.js";
import { lookAround, waysTo, withListener } from "../../../src/engines/docker/doctor/listener.js";
import { partName, sandboxLabels } from "../../../src/engines/docker/labels.js";
import { engine } from "../docker.js";
import type { Project } from "../project.js";
import type { Uplink } from "../uplink.js";
import { madeUpSecret, type Origin } from "./origin.js";

// What must hold of a sandbox, whether `sandbox up` or Compose has made it.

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

/** Names in Docker. */
type Parts = { agent: string; proxy: string; network: string };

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

async function asAgent({ agent }: Parts, ...argv: string[]) {
  const { stdout, stderr } = await runExec(engine, agent, { argv: ["sandbox-enter", ...argv], user: "agent" });
  return stdout + stderr;
}
const curl = (from: Parts, ...args: string[]) => asAgent(from, "curl", "-sS", "--max-time", "4", ...args);
const inspect = (container: string) => engine.docker.getContainer(container).inspect();
const protocols = async (from: string, listener) => [
  ...new Set((await waysTo(engine, from, listener)).map(({ protocol }) => protocol)),
];

export function testWalls(subject: () => Subject) {
  const identity = () => ({ repository: subject().project.id, name: "probe" });
  const image = async () => (await inspect(subject().one.agent)).Config.Image;
  const listening = async (network: string, use) =>
    withListener(engine, { identity: identity(), image: await image(), network }, use);

  /** Runs `use` with a container like the agent's, but for these settings. */
  async function withContainer<T>(HostConfig: object, use: (name: string) => Promise<T>) {
    const name = `${partName(identity(), "reader")}-control`;
    const Labels = sandboxLabels(identity());
    await createContainer(engine, { name, Image: await image(), Cmd: ["sleep", "300"], Labels, HostConfig });
    try {
      await startContainer(engine, name);
      return await use(name);
    } finally {
      await removeContainer(engine, name);
    }
  }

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
      expect(direct).toEqual({ result: expect.stringContaining("curl: (7)"), seen: [] });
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
      for (const name of [one.agent, one.proxy, ...others]) {
        const inspection = await inspect(name);
        const built = engine.docker.getImage(inspection.Image);
        places.push(JSON.stringify([inspection, await built.inspect(), await built.history()]));
        places.push(String(await engine.docker.getContainer(name).logs({ stdout: true, stderr: true })));
      }
      const folders = {
        [one.agent]: ["/etc", "/home/agent", "/tmp", "/var/lib/sandbox", "/workspace"],
        [one.proxy]: ["/var/lib/proxy"],
      };
      for (const [container, paths] of Object.entries(folders)) {
        for (const path of paths) {
          for await (const { content } of copyOut(engine, container, path)) places.push(await text(content));
        }
      }
      places.push(
        (await runExec(engine, one.agent, { argv: ["bash", "-c", "cat /proc/[0-9]*/{environ,cmdline}"] })).stdout,
      );

      const all = places.join("\n");
      expect(all).toContain("ACME=held-by-the-sandbox-proxy");
      expect(Object.keys(SECRETS).filter((name) => all.includes(SECRETS[name]))).toEqual([]);
      const config = await runExec(engine, one.proxy, { argv: ["cat", "/run/proxy/squid.conf"] });
      expect(config.stdout).toContain(SECRETS.ACME);
    });

    test("hide the runner's identity from the agent", async () => {
      const { one } = subject();
      const token = (await runExec(engine, one.proxy, { argv: ["cat", "/var/lib/proxy/runner-token"] })).stdout.trim();
      const dump =
        "cat /proc/[0-9]*/{environ,cmdline}; grep -rh '' /etc/sandbox /var/lib/sandbox /home/agent /workspace /tmp /run";
      const found = await asAgent(one, "bash", "-c", dump);
      expect([token.length, found.includes("HTTPS_PROXY="), found.includes(token)]).toEqual([64, true, false]);
    });

    test("leave the agent no privilege, no namespace, no second network and no file of the host", async () => {
      const { one } = subject();
      expect(await lookAround(engine, one.agent)).toEqual({ interfaces: 1, ipv6: [], uid: 1000, capabilities: false });
      expect(await inspectConfinement(engine, one.agent)).toMatchObject({
        ...{ networks: [one.network], dns: ["127.0.0.1"], binds: [] },
        ...{ isPrivileged: false, canGainPrivileges: false },
      });
      expect(await asAgent(one, "unshare", "--user", "true")).toContain("Operation not permitted");
    });
  });

  describe("there is no way", () => {
    test("to the engine's host, which a network that is merely internal would reach", async () => {
      const { one, uplink } = subject();
      const open = `${uplink.name}-internal`;
      await engine.docker.createNetwork({ Name: open, Internal: true, Labels: sandboxLabels(identity()) });
      await listening("host", async (host) => {
        const tries = [
          protocols(one.agent, host),
          withContainer({ NetworkMode: open }, (name) => protocols(name, host)),
        ];
        expect(await Promise.all(tries)).toEqual([[], ALL]);
      });
      await deleteNetwork(engine, open);
    });

    test("to another sandbox, or to its proxy", async () => {
      const { one, two } = subject();
      await listening(two.network, async (neighbour) => {
        expect(await Promise.all([one, two].map(({ agent }) => protocols(agent, neighbour)))).toEqual([[], ALL]);
      });
      const { IPAddress } = (await inspect(two.proxy)).NetworkSettings.Networks[two.network];
      const through = ["--insecure", "--proxy", `${IPAddress}:3128`, "https://acme.test/"];
      expect(await curl(one, ...through)).toContain("curl: (7)");
      expect(await curl(two, ...through)).toContain(HELLO);
    });

    test("to a credential, for a container that has joined the sandbox's network", async () => {
      const { two } = subject();
      const { IPAddress } = (await inspect(two.proxy)).NetworkSettings.Networks[two.network];
      const argv = ["curl", "-sSk", "--proxy", `${IPAddress}:3128`, "https://acme.test/"];
      const { stdout } = await withContainer({ NetworkMode: two.network }, (name) => runExec(engine, name, { argv }));
      expect(stdout).toContain(BLOCKED);
    });

    test("to a DNS server, be it asked directly or through the engine", async () => {
      const { one, origin, uplink } = subject();
      const ask = (server: string) => [
        "node",
        "--eval",
        `const r = new dns.Resolver({ timeout: 1500, tries: 1 }); r.setServers(["${server}"]); r.resolve4("x.dns.test", () => {})`,
      ];
      const queries = async (container: string, server: string) =>
        (await origin.during(() => runExec(engine, container, { argv: ask(server) }))).seen.length;
      const ENGINES_RESOLVER = "127.0.0.11";
      expect(await queries(one.agent, origin.address)).toBe(0);
      expect(await asAgent(one, "bash", "-c", "getent hosts acme.test; echo $?")).toBe("2\n");

      const Name = `${uplink.name}-open`;
      const open = await engine.docker.createNetwork({ Name, Labels: sandboxLabels(identity()) });
      await open.connect({ Container: origin.id });
      const Dns = [(await inspect(origin.id)).NetworkSettings.Networks[Name].IPAddress];
      const ways = (NetworkMode: string) =>
        withContainer({ NetworkMode, Dns }, async (name) => [
          await queries(name, Dns[0]),
          await queries(name, ENGINES_RESOLVER),
        ]);
      // The network alone holds, even for a container whose resolver is told to forward.
      expect(await ways(one.network)).toEqual([0, 0]);
      expect(await ways(Name)).toEqual([1, 1]);
      await open.disconnect({ Container: origin.id });
      await deleteNetwork(engine, Name);
    });

    test("out while the proxy is down", async () => {
      const { one, origin, repair } = subject();
      await stopContainer(engine, one.proxy, 0);
      const { seen } = await origin.during(() =>
        Promise.all([curl(one, "https://acme.test/"), curl(one, "--noproxy", "*", `http://${origin.address}/`)]),
      );
      expect(seen).toEqual([]);
      await repair();
      await expect.poll(() => curl(one, "https://acme.test/"), { timeout: 30_000 }).toContain(HELLO);
    });
  });
}
