import { randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import { text } from "node:stream/consumers";
import * as z from "zod";
import { assetPath } from "../assets.js";
import { SandboxError } from "../base/errors.js";
import { firstLine } from "../base/lines.js";
import { together } from "../base/together.js";
import { PROXY_HOST, PROXY_PORT } from "../egress/access-log.js";
import type { EgressPolicy } from "../egress/policy.js";
import { MEMBER_PORT, type Member, memberName } from "../wire/members.js";
import type { Process } from "./engine.js";
import { type Finding, fail, pass, REBUILD, wall, warn } from "./finding.js";
import type { ExecResult } from "./process.js";

// What the doctor tries from inside a container, on any engine.

/** Runs a command in one container as the user `agent`. */
export type AsAgent = (argv: string[]) => Promise<ExecResult>;

const listenerSchema = z.object({ addresses: z.array(z.ipv4()), tcp: z.int(), udp: z.int() });
const waysSchema = z.array(z.object({ protocol: z.enum(["tcp", "udp", "icmp"]), address: z.ipv4() }));
const selfSchema = z.object({
  interfaces: z.int(),
  ipv6: z.array(z.string()),
  canPing: z.boolean(),
  uid: z.int(),
  capabilities: z.boolean(),
});

/** Something of the doctor's own, which answers with a word that nothing else knows. */
export type Target = z.infer<typeof listenerSchema> & { word: string };
export type Way = z.infer<typeof waysSchema>[number];

const ENV_FILE = "/etc/sandbox/env";

export async function probeCommand(...args: string[]): Promise<string[]> {
  // -I: nothing that the agent has written is imported.
  return ["/usr/bin/python3", "-I", "-c", await readFile(assetPath("assets/doctor/probe.py"), "utf8"), ...args];
}

async function runProbe(run: AsAgent, ...args: string[]): Promise<unknown> {
  const { code, stdout, stderr } = await run(await probeCommand(...args));
  if (code !== 0) throw new SandboxError("the doctor's probe failed", { detail: stderr });
  return JSON.parse(stdout);
}

/** Starts a listener through `start`. The caller detaches from its process. */
export async function startListener(start: (argv: string[]) => Promise<Process>) {
  const word = randomBytes(8).toString("hex");
  const exec = await start(await probeCommand("listen", word));
  const complaint = text(exec.stderr);
  const line = await firstLine(exec.stdout);
  if (line === undefined) throw new SandboxError("the doctor's listener did not start", { detail: await complaint });
  const target: Target = { ...listenerSchema.parse(JSON.parse(line)), word };
  return { target, detach: exec.detach };
}

/** The ways in which the agent gets an answer from the target. */
export async function findWays(run: AsAgent, target: Target): Promise<Way[]> {
  return waysSchema.parse(await runProbe(run, "try", JSON.stringify(target)));
}

export async function describeSelf(run: AsAgent): Promise<z.infer<typeof selfSchema>> {
  return selfSchema.parse(await runProbe(run, "self"));
}

/** Silence proves a wall only where the target answers from outside it. */
export function judgeSilence(name: string, answersOutside: boolean): Finding {
  if (answersOutside) return pass(name, "no answer inside; answers outside");
  return warn(
    name,
    "no answer, but none outside the sandbox either",
    "A firewall may be in the way: this proves nothing.",
  );
}

export function judgeWays(target: string, open: Way[], control: Way[], canPing: boolean, remedy = REBUILD): Finding[] {
  return ["tcp", "udp", "icmp"].map((protocol) => {
    const name = `${target}, ${protocol.toUpperCase()}`;
    const leak = open.find((way) => way.protocol === protocol);
    if (leak) return fail(name, `the agent reaches ${leak.address}`, remedy);
    if (protocol === "icmp" && !canPing) {
      return warn(
        name,
        "not tried, as the agent may not ping at all",
        "The engine does not let it. Nothing is to be done.",
      );
    }
    return judgeSilence(
      name,
      control.some((way) => way.protocol === protocol),
    );
  });
}

export async function askProxy(run: AsAgent, { addresses, tcp }: Target, hint?: string): Promise<Finding> {
  const { stdout } = await run([
    ...["/usr/bin/curl", "--disable", "--silent", "--max-time", "10", "--proxy", `${PROXY_HOST}:${PROXY_PORT}`],
    ...["--output", "/dev/null", "--write-out", "%{http_code} %header{x-squid-error}"],
    `http://${addresses[0]}:${tcp}/sandbox-doctor`,
  ]);
  const remedy = `Send it its rules: sandbox up${hint ? `\n${hint}` : ""}`;
  if (stdout.startsWith("000")) return fail("proxy", "proxy down: it does not answer", remedy);
  const isRefused = stdout.startsWith("403 ERR_SANDBOX");
  return wall("proxy", isRefused, "refuses a host without a rule", "passes a host without a rule");
}

export function proxyIsDown(sandbox: string): Finding {
  return fail("proxy", "proxy down: nothing gets out", `Start it: sandbox up ${sandbox}`);
}

/** Under gVisor, what was written to a container's own file system is seen only from inside. */
export async function readEnvFile(run: AsAgent): Promise<string | undefined> {
  const { code, stdout } = await run(["/usr/bin/cat", ENV_FILE]);
  return code === 0 ? stdout : undefined;
}

/** `inspection` is all that the engine shows of the container. */
export function judgeSecrecy(
  { inspection }: { inspection: string },
  envFile: string | undefined,
  policy: EgressPolicy,
): Finding {
  const visible = `${inspection}${envFile}`;
  const leaked = policy.grants.filter(({ credential }) => {
    const secret = credential?.value.replace(/^\w+ /, "") ?? "";
    // A few letters would be found anywhere.
    return secret.length >= 8 && visible.includes(secret);
  });
  if (leaked.length === 0 && envFile === undefined) {
    return warn("placeholders", `not tried, as ${ENV_FILE} cannot be read`, "Run sandbox up again, which writes it.");
  }
  if (leaked.length === 0) return pass("placeholders", "no real credential in the agent's environment");
  const hosts = [...new Set(leaked.map(({ host }) => host))].join(", ");
  const remedy = "Take it out of `env:`, and replace it.";
  return fail("placeholders", `the agent can read the credential for ${hosts}`, remedy);
}

/** A member other than worker 1 gets one row if all its walls hold, and else a row for each that does not. */
export async function examineOther(
  sandbox: string,
  member: Member,
  running: { run: AsAgent; examine(): Promise<Finding[]> } | undefined,
): Promise<Finding[]> {
  const name = memberName(member);
  if (!running) return [warn(name, "not tried, as it has stopped", `Start it: sandbox up ${sandbox} --no-loop`)];
  const [walls, port] = await together(running.examine(), tryPort(running.run));
  const faults = [...walls, port].filter(({ status }) => status !== "pass");
  if (faults.length === 0) return [pass(name, `the same walls hold, and its port ${port.detail}`)];
  return faults.map((fault) => ({ ...fault, name: `${name}: ${fault.name}` }));
}

/** Asks the member's runner for its state as the agent could, without the secret. */
async function tryPort(run: AsAgent): Promise<Finding> {
  const { stdout } = await run([
    ...["/usr/bin/curl", "--disable", "--silent", "--max-time", "5", "--noproxy", "*", "--http2-prior-knowledge"],
    ...["--data", "{}\n", "--output", "/dev/null", "--write-out", "%{num_connects} %{http_code}"],
    `http://127.0.0.1:${MEMBER_PORT}/state`,
  ]);
  const [connects, status] = stdout.split(" ");
  if (connects === "0") return warn("port", "nothing listens on it, so this proves nothing", "Run sandbox up again.");
  return wall("port", status === "000", "refuses a caller without the secret", "answers a caller without the secret");
}
