import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chmodSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { createConnection, createServer, type Socket } from "node:net";
import { pipeline } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { explain, SandboxError } from "../../base/errors.js";
import type { Emit } from "../../base/progress.js";
import { proxyArchive } from "../../egress/squid.js";
import { RELAY_SOCKET, START_PROJECT } from "../../engines/compose/compose-engine.js";
import { proxyDown } from "../../providers/credential-test.js";
import { RUNNER, SOCKET, STATE } from "../../wire/paths.js";
import { FOLDER, readPolicy } from "./settings.js";

export const KEYS_FILE = "/run/handover/keys.json";
const QUESTION = "/run/handover/question";
const ANSWER = "/run/handover/answer";
/** Not empty while the proxy serves. */
const READY = "/run/handover/ready";
/** Podman puts this file into every container. */
const PODMAN_MARK = "/run/.containerenv";
/** Without --wait, `docker compose up -d` returns before the runner and the proxy listen. */
const START_MS = 15_000;

/** The control container's main process: gives the agent's container its runner, and the proxy its rules at each start. */
export async function serve(emit: Emit): Promise<never> {
  if (existsSync(PODMAN_MARK)) {
    throw new SandboxError("a Compose project cannot run on Podman, where its network would reach the host", {
      remedy: "Start it on Docker, or use: sandbox up --engine podman",
    });
  }
  rmSync(RELAY_SOCKET, { force: true });
  // A mistake in the rules or a missing secret is to fail `docker compose up --wait` here.
  readPolicy();
  writeFileSync(RUNNER, readFileSync(`${FOLDER}/runner.cjs`), { mode: 0o600 });
  writeFileSync(`${STATE}/sandbox`, readFileSync(`${FOLDER}/sandbox-in-agent`));
  // A proxy may already be waiting at a pipe from before.
  for (const pipe of [QUESTION, ANSWER]) if (!existsSync(pipe)) execFileSync("mkfifo", ["-m", "666", pipe]);
  writeFileSync(READY, "", { flag: "a" });
  chmodSync(READY, 0o666);
  startRelay();

  for (;;) {
    const archive = await answer(await readFile(QUESTION, "utf8")).catch((error: unknown) => {
      emit({ type: "warning", text: `the proxy gets no rules: ${explain(error)}` });
      return "";
    });
    await writeFile(ANSWER, archive);
  }
}

function startRelay(): void {
  createServer(async (client) => {
    // The client sees a failure as the end of the stream, and says what it means.
    client.on("error", () => client.destroy());
    const runner = await reachRunner();
    if (runner) pipeline(client, runner, client, (error) => error && client.destroy());
    else client.destroy();
  }).listen(RELAY_SOCKET, () => chmodSync(RELAY_SOCKET, 0o666));
}

async function reachRunner(): Promise<Socket | undefined> {
  for (const deadline = Date.now() + START_MS; Date.now() < deadline; await sleep(50)) {
    const socket = createConnection(SOCKET);
    const [attempt] = await Promise.allSettled([once(socket, "connect")]);
    if (attempt.status === "fulfilled") return socket;
  }
  return undefined;
}

/** The question is what compose/start-proxy sends. */
async function answer(question: string): Promise<Buffer> {
  const [proxyAddress = "", agentAddress = "", ca = "", token = ""] = question.split("\0");
  const runnerToken = token.trim();
  writeFileSync(KEYS_FILE, JSON.stringify({ ca, runnerToken }), { mode: 0o600 });
  const revision = randomBytes(16).toString("hex");
  return proxyArchive(readPolicy(), [], { proxyAddress, memberAddresses: [agentAddress], runnerToken, revision });
}

export async function awaitProxy(): Promise<void> {
  const deadline = Date.now() + START_MS;
  while (statSync(READY).size === 0) {
    if (Date.now() > deadline) throw proxyDown(START_PROJECT);
    await sleep(50);
  }
}
