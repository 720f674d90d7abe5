import { spawn } from "node:child_process";
import { once } from "node:events";
import { assetPath } from "../../assets.js";
import { hasCode } from "../../base/errors.js";
import type { Sandbox } from "./sandbox.js";
import type { Started } from "./up.js";

// Each holds the machine awake for as long as its command runs.
const INHIBITORS: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ["caffeinate", "-i"],
  linux: ["systemd-inhibit", "--what=idle:sleep", "--who=sandbox", "--why=A run is going on"],
};
const [PROGRAM, ...OPTIONS] = INHIBITORS[process.platform] ?? [];
const TRIAL_MS = 5_000;

/** Keeps the machine from falling asleep until this process ends, however it ends. Says nothing where it cannot. */
export function stayAwake(): void {
  if (!PROGRAM) return;
  // `cat` ends when its pipe closes, as it does even after a SIGKILL. Detached, it outlasts the first Ctrl-C, and
  // has no terminal on which to ask for a password.
  const child = spawn(PROGRAM, [...OPTIONS, "cat"], { cwd: "/", detached: true, stdio: ["pipe", "ignore", "ignore"] });
  child.on("error", () => child.stdin.destroy()).unref();
}

/** With a local engine, keeps the machine awake until a new run ends, whether or not this process lives that long. */
export async function keepAwake(sandbox: Sandbox, { run, wasActive }: Started): Promise<void> {
  const { env } = sandbox;
  if (!PROGRAM || !sandbox.engine.isLocal || run === 0 || wasActive) return;
  const options = { cwd: sandbox.repository.root, env, detached: true, stdio: "ignore" } as const;
  try {
    // systemd refuses where it is not running, and often over ssh.
    const [code] = await once(spawn(PROGRAM, [...OPTIONS, "true"], { ...options, timeout: TRIAL_MS }), "exit");
    if (code !== 0) return sandbox.inform(`${PROGRAM} cannot keep this machine awake. Sleep pauses the run`);
  } catch (error) {
    if (hasCode(error, "ENOENT", "EACCES")) return;
    throw error;
  }
  const waiter = [process.execPath, assetPath("dist/await-run.js"), sandbox.identity.name, `${run}`];
  const child = spawn(PROGRAM, [...OPTIONS, ...waiter], options);
  await once(child, "spawn");
  child.unref();
  sandbox.inform("this machine stays awake until the run ends. Closing a laptop's lid still pauses it");
}
