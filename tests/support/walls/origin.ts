import { randomUUID } from "node:crypto";
import type { StartedTestContainer } from "testcontainers";
import { assetPath } from "../../../src/assets.js";
import { readFileOut } from "../../../src/engines/docker/client/archive.js";
import { engine } from "../docker.js";
import type { StandIn, Uplink } from "../uplink.js";

export type Seen = { method: string; url: string; headers: Record<string, string> };

/** A web server that remembers what reached it. See origin.mjs. */
export class Origin {
  /** Beside a cluster it runs in no container. */
  constructor(
    readonly address: string,
    private readonly readLog: () => Promise<unknown>,
    readonly container?: StartedTestContainer,
  ) {}

  /** `certifiedFor` are further names in its certificate, which the uplink does not resolve. */
  static async start(
    uplink: Uplink,
    { certifiedFor = [], ...given }: Omit<StandIn, "script"> & { certifiedFor?: string[] },
  ) {
    const { cert, key } = await uplink.authority.issue([...given.hosts, ...certifiedFor]);
    const files = { "/srv/cert.pem": cert, "/srv/key.pem": key };
    const container = await uplink.start({ ...given, files, script: assetPath("tests/support/walls/origin.mjs") });
    const readLog = () => readFileOut(engine, container.getId(), "/srv/requests.log");
    return new Origin(container.getIpAddress(uplink.name), readLog, container);
  }

  get id() {
    return this.container?.getId();
  }

  async seen(): Promise<Seen[]> {
    const lines = String(await this.readLog()).split("\n");
    return lines.filter(Boolean).map((line) => JSON.parse(line));
  }

  /** What reached it while the action ran, beside the action's result. */
  async during<T>(action: () => Promise<T>) {
    const before = (await this.seen()).length;
    const result = await action();
    return { result, seen: (await this.seen()).slice(before) };
  }
}

export const madeUpSecret = () => `made-up-${randomUUID()}`;
