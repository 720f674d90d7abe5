import { spawn, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { Agent } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { SandboxError, UsageError } from "../../../base/errors.js";
import { SshSocket } from "./ssh-socket.js";

/** An sshd takes ten sessions on one connection. This leaves room for execs, which do not count here. */
const SESSIONS = 5;
const LOGIN_DEADLINE_MS = 120_000;
const OPTIONS = [
  ...["-T", "-a", "-x", "-oClearAllForwardings=yes", "-oRemoteCommand=none", "-oConnectTimeout=30"],
  // After a laptop's sleep, a dead connection would otherwise look like a quiet run.
  ...["-oServerAliveInterval=10", "-oServerAliveCountMax=3"],
];

/** The command on the server that passes the connection on to the engine. */
export type Program = "docker" | "podman";

type Route = { options: string[]; host: string; command: string[] };

/** An HTTP agent whose sockets are sessions of the user's own ssh, so that their config, keys and known hosts apply. */
class SshAgent extends Agent {
  constructor(
    readonly args: string[],
    private readonly env: NodeJS.ProcessEnv,
  ) {
    super({ keepAlive: true, maxSockets: SESSIONS });
  }

  override createConnection(): SshSocket {
    // Detached, because the terminal's Ctrl-C asks a run to stop, and must not cut the way to it.
    return new SshSocket(spawn("ssh", this.args, { env: this.env, detached: true }));
  }
}

const agents = new Map<string, SshAgent>();

/** Logs in once, where ssh can ask on the terminal. All later sessions share that connection. */
export async function sshAgent(address: string, env: NodeJS.ProcessEnv, program: Program): Promise<Agent> {
  const route = parseAddress(address, program);
  const key = JSON.stringify([address, program, env.PATH, env.SSH_AUTH_SOCK]);
  const agent =
    agents.get(key) ??
    new SshAgent(
      [...(await sharing(route, env)), ...OPTIONS, ...route.options, "--", route.host, ...route.command],
      env,
    );
  agents.set(key, agent);

  const { failed, code, exitCode, stderr, shortMessage } = await ssh(agent.args, env);
  if (!failed) return agent;
  if (code === "ENOENT") throw new SandboxError(`${address} needs the program ssh`, { remedy: "Install OpenSSH." });
  const byHand = ["ssh", ...route.options, route.host].join(" ");
  const name = program === "podman" ? "Podman" : "Docker";
  const isLoggedIn = exitCode !== undefined && exitCode !== 255;
  throw new SandboxError(isLoggedIn ? `no ${name} engine answers at ${address}` : `ssh cannot log in to ${address}`, {
    detail: stderr || shortMessage,
    remedy: `This has to work first: ${byHand} ${program} version`,
  });
}

function ssh(args: string[], env: NodeJS.ProcessEnv) {
  return execa("ssh", args, { env, extendEnv: false, stdin: "ignore", reject: false, timeout: LOGIN_DEADLINE_MS });
}

function parseAddress(address: string, program: Program): Route {
  const url = URL.parse(address);
  const isPlain =
    url &&
    !(url.password || url.search || url.hash) &&
    /^(\w[\w.-]*|\[[\da-f:]+\])$/i.test(url.hostname) &&
    /^(\w([\w.-]|%40)*)?$/.test(url.username) &&
    // The path becomes a word of the server's shell.
    /^[\w./-]*$/.test(url.pathname);
  if (!isPlain) {
    throw new UsageError("cannot use the Docker engine's ssh:// address", {
      remedy: "Write it as ssh://[USER@]HOST[:PORT][/PATH/OF/docker.sock], with no password.",
    });
  }
  const user = url.username ? ["-l", decodeURIComponent(url.username)] : [];
  const socket = url.pathname.length > 1 ? [`--${program === "podman" ? "url" : "host"}=unix://${url.pathname}`] : [];
  return {
    options: [...user, ...(url.port ? ["-p", url.port] : [])],
    host: url.hostname.replace(/^\[|\]$/g, ""),
    command: [program, ...socket, "system", "dial-stdio"],
  };
}

/** The options for a shared connection that ends with this process, unless the user's config keeps one. */
async function sharing({ options, host }: Route, env: NodeJS.ProcessEnv): Promise<string[]> {
  const { stdout = "" } = await ssh(["-G", ...options, "--", host], env);
  if (/^controlpath /m.test(stdout) && /^controlpersist (?!no$)/m.test(stdout)) return [];
  const folder = mkdtempSync(join(tmpdir(), "sandbox-ssh-"));
  const path = ["-S", join(folder, "s")];
  process.once("exit", () => {
    spawnSync("ssh", [...path, "-O", "exit", "--", host], { env, stdio: "ignore", timeout: 5_000 });
    rmSync(folder, { recursive: true, force: true });
  });
  return [...path, "-oControlMaster=auto", "-oControlPersist=30"];
}
