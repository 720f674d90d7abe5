import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { stringify } from "yaml";
import { assetPath } from "../../src/assets.js";
import { LABEL } from "../../src/engines/docker/labels.js";
import { cleanEnvironment } from "./environment.js";
import { startInTerminal, startPiped } from "./running.js";
import type { Uplink } from "./uplink.js";

/** By path. An object is written as JSON, and a file that starts with `#!` is executable. */
type Files = Record<string, string | object>;
type Config = { network?: object; [key: string]: unknown };
type Options = { env?: Record<string, string | undefined>; cwd?: string; input?: string };

/** The engine is loaded late, so that a test that makes no sandbox needs none. */
async function removeSandboxes(repository: string) {
  if (!process.env.TEST_NAMESPACE)
    return (await import("./docker.js")).removeLabelled({ [LABEL.repository]: repository });
  return (await import("./cluster/namespace.js")).Namespace.current().deleteLabelled(
    `${LABEL.repository}=${repository}`,
  );
}

/** A user's repository in a temporary folder, with a home folder of its own, and the built CLI to run in it. */
export class Project {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), "sandbox-test-")));
  readonly path = join(this.root, "project");
  readonly home = join(this.root, "home");
  readonly env = cleanEnvironment(this.home);
  cli = assetPath("dist/cli.js");
  private readonly started: { kill(signal: NodeJS.Signals): void; output(): string; exited: Promise<unknown> }[] = [];

  private constructor(private readonly uplink?: Uplink) {}

  /** Commits the files and the config on `main`. With an uplink, the config names it and its CA: pass `--trust`. */
  static async create(given: { files?: Files; config?: Config; uplink?: Uplink; env?: Record<string, string> } = {}) {
    const project = new Project(given.uplink);
    Object.assign(project.env, given.env);
    mkdirSync(project.path);
    project.write({ "../home/.gitconfig": "[user]\nname = Test User\nemail = user@example.com\n", ...given.files });
    if (given.config || given.uplink) project.configure(given.config ?? {});
    await project.git("init", "--quiet", "--initial-branch=main");
    await project.commit("Start");
    return project;
  }

  write(files: Files) {
    for (const [name, content] of Object.entries(files)) {
      const text = typeof content === "string" ? content : `${JSON.stringify(content, null, 2)}\n`;
      mkdirSync(dirname(join(this.path, name)), { recursive: true });
      writeFileSync(join(this.path, name), text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
    }
  }

  read(name: string) {
    return readFileSync(join(this.path, name), "utf8");
  }

  /** Writes sandbox.yaml. */
  configure(config: Config) {
    const network = this.uplink ? { uplink: this.uplink.name, ca: "test-ca.pem", ...config.network } : config.network;
    this.write({
      "sandbox.yaml": stringify({ ...config, network }),
      ...(this.uplink && { "test-ca.pem": this.uplink.ca }),
    });
  }

  /** Its stdout. Throws if git fails. */
  async git(...args: string[]) {
    return (await execa("git", args, { cwd: this.path, env: this.env, extendEnv: false })).stdout;
  }

  async commit(message: string) {
    await this.git("add", "--all");
    await this.git("commit", "--quiet", "--allow-empty", "--message", message);
  }

  /** Runs the CLI to its end. */
  sandbox(args: string[], options?: Options) {
    return this.start(args, options).exited;
  }

  /** Starts the CLI, to be watched while it runs. */
  start(args: string[], options: Options = {}) {
    const running = startPiped([this.cli, ...args], this.place(options), options.input);
    this.started.push(running);
    return running;
  }

  /** Starts the CLI in a terminal. */
  terminal(args: string[], options: Options = {}) {
    const running = startInTerminal([this.cli, ...args], this.place(options));
    this.started.push(running);
    return running;
  }

  /** What the latest command has printed, which shows where a test that timed out was waiting. */
  get latestOutput() {
    return this.started.at(-1)?.output();
  }

  /** What a command prints with `--json`. Throws if it fails. */
  async json(...args: string[]) {
    const { code, stdout, output } = await this.sandbox([...args, "--json"]);
    if (code !== 0) throw new Error(`sandbox ${args.join(" ")} exited with ${code}:\n${output}`);
    return JSON.parse(stdout);
  }

  status(...name: string[]) {
    return this.json("status", ...name);
  }

  /** The repository's id in Docker's labels, once it has one. */
  get id() {
    return existsSync(join(this.path, ".git/sandbox/id")) ? this.read(".git/sandbox/id").trim() : undefined;
  }

  /** Ends what was started, and removes the folder and all of the repository's sandboxes. */
  async remove() {
    for (const running of this.started) running.kill("SIGKILL");
    await Promise.all(this.started.map(({ exited }) => exited));
    if (this.id && this.started.length > 0) await removeSandboxes(this.id);
    rmSync(this.root, { recursive: true, force: true });
  }

  private place({ env, cwd = "." }: Options) {
    const all = Object.entries({ ...this.env, ...env });
    const set = all.flatMap(([name, value]) => (value === undefined ? [] : [[name, value] as const]));
    return { cwd: join(this.path, cwd), env: Object.fromEntries(set) };
  }
}
