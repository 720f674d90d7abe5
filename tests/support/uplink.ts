import { randomUUID } from "node:crypto";
import { build } from "esbuild";
import { GenericContainer, type StartedTestContainer, Wait } from "testcontainers";
import { type Authority, createAuthority } from "../../src/controller/demo/certificates.js";
import { onFreeSubnet } from "../../src/engines/docker/subnets.js";
import { engine, removeLabelled } from "./docker.js";

const LABEL = "sandbox.test-uplink";

export type StandIn = {
  /** The names under which it is found on the uplink, and for which it gets a certificate. */
  hosts: string[];
  /** The path of a Node program, in TypeScript or JavaScript. It prints "listening" once it is. */
  script: string;
  image?: string;
  env?: Record<string, string>;
  /** By absolute path. /srv/cert.pem and /srv/key.pem are always there. */
  files?: Record<string, string>;
  /** A port to publish on the engine's machine, under a free number. The uplink needs `wayOut`. */
  publish?: number;
};

/** Testcontainers would put a container with aliases on the default bridge as well, which has a way out. */
class HostContainer extends GenericContainer {
  onlyOn(network: string, hosts: string[]) {
    this.createOpts.NetworkingConfig = { EndpointsConfig: { [network]: { Aliases: hosts } } };
    return this.withNetworkMode(network);
  }
}

/** The internet of a test: a network for the proxy's outer side, with stand-ins under real host names. */
export class Uplink {
  private constructor(
    readonly name: string,
    readonly authority: Authority,
  ) {}

  /** Has room for 13 containers. With `wayOut`, what the engine can reach, such as the npm registry, is reachable. */
  static async create({ wayOut = false } = {}) {
    const name = `sandbox-test-${randomUUID().slice(0, 8)}`;
    await onFreeSubnet((Subnet) =>
      engine.docker.createNetwork({
        Name: name,
        Internal: !wayOut,
        IPAM: { Driver: "default", Config: [{ Subnet }] },
        Labels: { [LABEL]: name },
      }),
    );
    return new Uplink(name, await createAuthority(name));
  }

  /** The certificate of the CA behind all stand-ins, in PEM. */
  get ca() {
    return this.authority.pem;
  }

  async start({
    hosts,
    script,
    image = "node:24-trixie-slim",
    env = {},
    files,
    publish,
  }: StandIn): Promise<StartedTestContainer> {
    const { cert, key } = await this.authority.issue(hosts);
    const contents = { "/srv/main.mjs": await bundle(script), "/srv/cert.pem": cert, "/srv/key.pem": key, ...files };
    return new HostContainer(image)
      .onlyOn(this.name, hosts)
      .withLabels({ [LABEL]: this.name })
      .withUser("root")
      .withExposedPorts(...(publish ? [publish] : []))
      .withEnvironment(env)
      .withCopyContentToContainer(Object.entries(contents).map(([target, content]) => ({ target, content })))
      .withEntrypoint(["node", "/srv/main.mjs"])
      .withWaitStrategy(Wait.forLogMessage("listening"))
      .start();
  }

  remove() {
    return removeLabelled({ [LABEL]: this.name });
  }
}

export async function bundle(script: string) {
  const { outputFiles } = await build({
    entryPoints: [script],
    bundle: true,
    write: false,
    platform: "node",
    format: "esm",
    banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  });
  return outputFiles.map(({ text }) => text).join("");
}
