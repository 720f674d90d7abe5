import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { GenericContainer, type StartedTestContainer } from "testcontainers";
import { expect } from "vitest";
import { ensureImage } from "../../../src/engines/docker/images/build.js";
import { type ImageChoice, planAgentImage } from "../../../src/image/plan.js";
import { engine } from "../../support/docker.js";
import { cleanEnvironment } from "../../support/environment.js";

const host = cleanEnvironment("");
export const hostNetwork = {
  cas: host.NODE_EXTRA_CA_CERTS ? [readFileSync(host.NODE_EXTRA_CA_CERTS, "utf8")] : [],
  npmRegistry: host.npm_config_registry,
};

/** A container of an agent image with no runner, in which a test calls the setup steps itself, as `agent`. */
export class Box {
  private constructor(
    readonly container: StartedTestContainer,
    readonly env: Record<string, string>,
  ) {}

  static async start(choice: Partial<ImageChoice> = {}) {
    const plan = await planAgentImage({ template: "php-8.4", layers: [], packages: [], ...choice });
    await ensureImage(engine, plan, hostNetwork, () => undefined);
    const container = await new InitContainer(plan.tag)
      .withCommand(["sleep", "infinity"])
      .withDroppedCapabilities("ALL")
      .withCopyContentToContainer([{ target: "/etc/host-ca.pem", content: hostNetwork.cas.join("\n") }])
      .start();
    const registry = hostNetwork.npmRegistry;
    const npm = { npm_config_registry: registry, YARN_NPM_REGISTRY_SERVER: registry };
    return new Box(container, { ...plan.env, ...npm, NODE_EXTRA_CA_CERTS: "/etc/host-ca.pem" });
  }

  async attempt(script: string, env: Record<string, string> = {}) {
    const options = { user: "agent", workingDir: "/workspace", env: { ...this.env, ...env } };
    const { exitCode, output, stdout } = await this.container.exec(["bash", "-euo", "pipefail", "-c", script], options);
    return { code: exitCode, output, stdout: stdout.trim() };
  }

  /** The script's stdout. It must succeed. */
  async sh(script: string, env?: Record<string, string>) {
    const { code, output, stdout } = await this.attempt(script, env);
    expect(code, `${script}\n${output}`).toBe(0);
    return stdout;
  }

  /** Writes files as `agent`. An object is written as JSON. */
  async write(files: Record<string, string | object>) {
    for (const [FILE, content] of Object.entries(files)) {
      const TEXT = typeof content === "string" ? content : JSON.stringify(content);
      await this.sh('mkdir -p "$FOLDER"; printf %s "$TEXT" >"$FILE"', { FILE, TEXT, FOLDER: dirname(FILE) });
    }
  }

  /** Writes one of the files that the runner writes. */
  writeAsRoot(target: string, content: string) {
    return this.container.copyContentToContainer([{ target, content, mode: 0o644 }]);
  }

  /** Leaves the workspace with only these files. */
  async reset(files: Record<string, string | object> = {}) {
    await this.sh("find . -mindepth 1 -delete");
    await this.write(files);
  }

  /** Also holds `check` to its contract of silence. */
  async needs(step: string, env?: Record<string, string>) {
    const { code, output } = await this.attempt(`/opt/sandbox/steps/${step} check`, env);
    expect(output).toBe("");
    return code !== 0;
  }

  run(step: string, env?: Record<string, string>) {
    return this.attempt(`/opt/sandbox/steps/${step} run`, env);
  }

  /** The output of a step that must be needed, must succeed, and must then be needed no more. */
  async settle(step: string, env?: Record<string, string>) {
    expect(await this.needs(step, env), `${step} is needed`).toBe(true);
    const { code, output } = await this.run(step, env);
    expect(code, output).toBe(0);
    expect(await this.needs(step, env), `${step} is needed again`).toBe(false);
    return output;
  }

  /** Serves "hello" over TLS inside the container, and returns its address. */
  async serveTls({ cert, key }: { cert: string; key: string }) {
    const server = `require("https").createServer(JSON.parse(process.env.TLS), (_, reply) => reply.end("hello"))
      .listen(0, "127.0.0.1", function () { console.log(this.address().port) })`;
    const env = { SERVER: server, TLS: JSON.stringify({ cert, key }) };
    return `https://localhost:${await this.sh('head -n 1 <(node -e "$SERVER" 2>&1 </dev/null)', env)}/`;
  }

  remove() {
    return this.container.stop({ timeout: 0 });
  }
}

class InitContainer extends GenericContainer {
  constructor(image: string) {
    super(image);
    this.hostConfig.Init = true;
  }
}
