import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { connect } from "../../../src/engines/docker/client/connection.js";
import { startExec } from "../../../src/engines/docker/client/exec.js";
import type { Engine } from "../../../src/engines/engine.js";
import { planAgentImage, planProxyImage } from "../../../src/image/plan.js";
import { build } from "../../support/build-images.js";
import { engine as outer } from "../../support/docker.js";

export const TEMPLATE = "php-8.4";

/** It ends by itself, should the test be killed. */
const LIFETIME = "6h";
const START = readFileSync(new URL("start-engine", import.meta.url), "utf8");
const STATUS = "exit status ";
const EMPTY_TAR = Buffer.alloc(1024);

/**
 * An engine that may be killed, and whose disk may be filled: Docker in a privileged container on the tests' usual
 * engine, with no network, and with its own processes, memory limit and small disk.
 */
export class OwnEngine {
  readonly folder = mkdtempSync(join(tmpdir(), "sandbox-engine-"));
  readonly env = { DOCKER_HOST: `unix://${this.folder}/docker.sock` };
  docker: Engine["docker"];
  private container;
  /** One shell for all scripts, as starting an exec would let a short moment pass. */
  private bash;
  private answers: AsyncIterator<string>;

  async create() {
    const choice = { template: TEMPLATE, layers: [], packages: [] };
    const [agent, proxy, image] = await Promise.all([
      planAgentImage(choice),
      planProxyImage().then(build),
      planAgentImage({ ...choice, packages: ["docker.io", "e2fsprogs"] }).then(build),
    ]);
    try {
      this.container = await outer.docker.createContainer({
        Image: image,
        Cmd: ["sleep", LIFETIME],
        Labels: { "sandbox.test": "faults" },
        Volumes: { "/backing": {} },
        HostConfig: {
          ...{ Privileged: true, Init: true, AutoRemove: true, NetworkMode: "none" },
          ...{ Memory: 3 * 2 ** 30, PidsLimit: 2048, Tmpfs: { "/run": "exec" }, Binds: [`${this.folder}:/socket`] },
        },
      });
      await this.container.start();
      this.bash = await startExec(outer, this.container.id, { argv: ["bash"] });
      this.answers = createInterface({ input: this.bash.stdout })[Symbol.asyncIterator]();
      await this.start();
      this.docker = (await connect(this.env)).docker;
    } catch (cause) {
      const needs = "a Linux engine on this machine that allows privileged containers and loop devices";
      throw new Error(`the fault test cannot start an engine of its own. It needs ${needs}`, { cause });
    }
    await this.lendRoot(agent);
    await succeed(this.docker.loadImage(await outer.docker.getImage(proxy).get()));
  }

  start() {
    return this.shell(START);
  }

  /** Runs a script beside the engine, where only its processes and those of its containers can be seen. */
  async shell(script: string) {
    this.bash.stdin.write(`(\nset -euo pipefail\n${script}\n) </dev/null 2>&1; echo "${STATUS}$?"\n`);
    const lines = [];
    for (let line = await this.answers.next(); !line.done; line = await this.answers.next()) {
      if (line.value === `${STATUS}0`) return lines.join("\n");
      lines.push(line.value);
      if (line.value.includes(STATUS)) break;
    }
    throw new Error(`a script beside the test's engine failed:\n${lines.join("\n")}`);
  }

  async remove() {
    this.bash?.detach();
    await this.container?.remove({ force: true, v: true });
    rmSync(this.folder, { recursive: true, force: true });
  }

  /**
   * Copying the agent's image in would take a minute. This container was made from it, so its root is mounted as the
   * one layer of an otherwise empty image.
   */
  private async lendRoot({ tag, labels }) {
    const [repo, version] = tag.split(":");
    const { Config } = await outer.docker.getImage((await this.container.inspect()).Image).inspect();
    const changes = [
      ...Config.Env.map((setting) => `ENV ${setting}`),
      ...Object.entries(labels).map(([name, value]) => `LABEL ${name}=${value}`),
    ].join("\n");
    await succeed(this.docker.importImage(Readable.from([EMPTY_TAR]), { repo, tag: version, changes }));
    const { GraphDriver } = await this.docker.getImage(tag).inspect();
    await this.shell(`mount --bind -o ro / ${GraphDriver.Data.UpperDir}`);
  }
}

/** The engine reports such a failure as a line in a successful response. */
async function succeed(response) {
  const progress = await text(await response);
  if (progress.includes("errorDetail")) throw new Error(`the test's engine did not take an image: ${progress}`);
}
