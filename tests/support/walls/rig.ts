import { randomBytes } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { assetPath } from "../../../src/assets.js";
import { resolveWalls, type Walls, type WallsInput } from "../../../src/config/walls/resolve.js";
import { networkSchema, secretsSchema } from "../../../src/config/walls/schema.js";
import { findNpmRegistry } from "../../../src/controller/load/npm-registry.js";
import { openProxy, readProxyEntries } from "../../../src/controller/sandbox/proxy.js";
import { Sandbox } from "../../../src/controller/sandbox/sandbox.js";
import { copyIn } from "../../../src/engines/docker/client/archive.js";
import { createContainer, startContainer } from "../../../src/engines/docker/client/containers.js";
import { runExec } from "../../../src/engines/docker/client/exec.js";
import { createVolume } from "../../../src/engines/docker/client/volumes.js";
import { ensureImage } from "../../../src/engines/docker/images/build.js";
import { partLabels, partName, sandboxLabels } from "../../../src/engines/docker/labels.js";
import { addressOf, ensureNetwork, type SandboxNetwork } from "../../../src/engines/docker/network.js";
import { type ImagePlan, planAgentImage, planProxyImage } from "../../../src/image/plan.js";
import { credentialTestCommand, judgeCredentialTest } from "../../../src/providers/credential-test.js";
import { engine, removeLabelled, sandboxEngine } from "../docker.js";
import { cleanEnvironment } from "../environment.js";
import type { Uplink } from "../uplink.js";

export type Setting = Partial<Omit<WallsInput, "network" | "secrets">> & { network?: object; secrets?: object };

/** What client.mjs sends. */
export type Raw = { tunnel?: string; sni?: string; token?: string; secure?: boolean; requests: string[] };

const CLIENT = readFileSync(assetPath("tests/support/walls/client.mjs"), "utf8");

export async function sendRaw(container: string, via: { host: string; port: number }, raw: Raw) {
  const argv = ["node", "--no-warnings", "--input-type=module", "--eval", CLIENT, JSON.stringify({ ...raw, via })];
  const { stdout, stderr } = await runExec(engine, container, { argv });
  return stdout + stderr;
}

/** The real network and proxy, with a bare container in the agent's place: the walls without the runner. */
export class Rig {
  readonly identity = { repository: randomBytes(4).toString("hex"), name: "walls" };
  readonly sandbox = new Sandbox(sandboxEngine, { id: this.identity.repository }, "walls", {
    env: {},
    emit: () => undefined,
  });
  readonly agent = partName(this.identity, "agent");
  readonly proxy = partName(this.identity, "proxy");
  private readonly home = mkdtempSync(join(tmpdir(), "sandbox-test-"));
  network!: SandboxNetwork;
  walls!: Walls;
  runnerToken = "";
  ca = "";

  private constructor(private readonly uplink: Uplink) {}

  static async start(uplink: Uplink, setting: Setting) {
    const rig = new Rig(uplink);
    const { identity } = rig;
    const image = await built(await planAgentImage({ template: "node-24", layers: [], packages: [] }), rig.home);
    for (const part of ["proxy-keys", "proxy-log"] as const) {
      await createVolume(engine, partName(identity, part), partLabels(identity, part));
    }
    rig.network = await ensureNetwork(engine, identity);
    const { name, proxyAddress } = rig.network;
    await createContainer(engine, {
      name: rig.agent,
      Image: image,
      Cmd: ["sleep", "infinity"],
      Labels: partLabels(identity, "agent"),
      HostConfig: { NetworkMode: name, ExtraHosts: [`proxy:${proxyAddress}`], Dns: ["127.0.0.1"] },
      NetworkingConfig: { EndpointsConfig: { [name]: { IPAMConfig: { IPv4Address: addressOf(rig.network, 1) } } } },
    });
    await startContainer(engine, rig.agent);
    await rig.apply(setting);
    return rig;
  }

  /** Does to the walls what `up` does. */
  async apply({ network, secrets = {}, env, ...rest }: Setting) {
    const ca = join(this.home, "ca.pem");
    writeFileSync(ca, this.uplink.ca);
    const hostEnv = { HOME: this.home, npm_config_registry: "https://npm.test/", ...env };
    this.walls = await resolveWalls({
      network: networkSchema.parse({ uplink: this.uplink.name, ca, ...network }),
      secrets: secretsSchema.parse(secrets),
      agents: [],
      layerHosts: [],
      needCredential: true,
      npmRegistry: await findNpmRegistry(hostEnv),
      env: hostEnv,
      ...rest,
    });
    const image = await built(await planProxyImage(), this.home);
    await sandboxEngine.ensureProxy(this.identity, { image, uplink: this.walls.uplink, reachesEngineHost: false });
    const proxy = await openProxy(this.sandbox);
    await proxy.configure({ policy: this.walls.policy });
    Object.assign(this, proxy.keys);
    const pairs = Object.entries(this.walls.agentEnv).map(([name, value]) => `${name}=${value}\0`);
    const content = [this.ca, ...this.walls.cas].join("");
    await copyIn(engine, this.agent, "/etc", [
      { name: "sandbox/env", content: pairs.join(""), mode: 0o644 },
      { name: "sandbox/ca.pem", content, mode: 0o644 },
      { name: "ssl/certs/ca-certificates.crt", content, mode: 0o644 },
    ]);
  }

  /** Runs a command as the agent. */
  async run(...argv: string[]) {
    const options = { argv: ["sandbox-enter", ...argv], user: "agent", cwd: "/workspace" };
    const result = await runExec(engine, this.agent, options);
    return { ...result, output: result.stdout + result.stderr };
  }

  /** The body, then the status. */
  async curl(...args: string[]) {
    return (await this.run("curl", "-sS", "--max-time", "20", "--write-out", "%{http_code}", ...args)).output;
  }

  /** Tries each credential as `up` has the runner do it, and throws the first failure. */
  async testCredentials() {
    for (const test of this.walls.credentialTests) {
      const output = await runExec(engine, this.agent, { argv: credentialTestCommand(test), user: "agent" });
      const failure = judgeCredentialTest(test, output, "Run sandbox up again.");
      if (failure) throw failure;
    }
  }

  send(raw: Raw) {
    return sendRaw(this.agent, { host: "proxy", port: 3128 }, raw);
  }

  async decisions() {
    const all = [];
    for await (const decision of readProxyEntries(this.sandbox)) all.push(decision);
    return all;
  }

  async remove() {
    await removeLabelled(sandboxLabels(this.identity));
    rmSync(this.home, { recursive: true });
  }
}

/** The image's tag, once the engine has it. */
export async function built(plan: ImagePlan, home: string) {
  const env = cleanEnvironment(home);
  const npmRegistry = await findNpmRegistry(env);
  const { build } = await resolveWalls({ agents: [], layerHosts: [], needCredential: false, npmRegistry, env });
  await ensureImage(engine, plan, build, () => undefined);
  return plan.tag;
}
