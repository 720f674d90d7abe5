import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, rmSync, statSync, utimes, writeFileSync } from "node:fs";
import { createConnection, createServer } from "node:net";
import { hasCode } from "../../../base/errors.js";
import { sha256 } from "../../../base/hash.js";

const BEAT_MS = 5_000;
export const SILENCE_MS = 60_000;
const BOOT_ID = "/proc/sys/kernel/random/boot_id";

/** One execution of a run, from `up` until it ends or is killed, and the kernel that it runs on. */
export type Session = { id: string; kernel: string };

/**
 * Shows the other runners that this one is alive, and tells whether they are. On one kernel a socket says so, at once
 * and however busy its owner is. A socket does not reach across kernels (gVisor, a reboot): there a heartbeat does.
 */
export class Presence {
  readonly session: Session = { id: randomBytes(5).toString("hex"), kernel: kernelId() };
  private readonly server = createServer((socket) => socket.destroy()).unref();
  private readonly timer = setInterval(() => this.beat(), BEAT_MS).unref();
  private beatAt = Date.now();
  private wokeAt = 0;

  constructor(private readonly folder: string) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const { heart, socket } = this.files(this.session);
    writeFileSync(heart, "");
    // Where the volume can hold no socket, the heartbeat stands in.
    this.server.on("error", () => this.server.close()).listen(socket);
  }

  async isAlive(session: Session): Promise<boolean> {
    const { heart, socket } = this.files(session);
    const beatAt = statSync(heart, { throwIfNoEntry: false })?.mtimeMs;
    if (beatAt === undefined) return false;
    if (session.kernel !== this.session.kernel || !existsSync(socket)) {
      if (Date.now() - this.beatAt > SILENCE_MS / 2) this.beat();
      return Date.now() - Math.max(beatAt, this.wokeAt) < SILENCE_MS;
    }
    if (await answers(socket)) return true;
    this.forget(session);
    return false;
  }

  /** Removes what a session that is over has left. */
  forget(session: Session): void {
    for (const file of Object.values(this.files(session))) rmSync(file, { force: true });
  }

  close(): void {
    clearInterval(this.timer);
    this.forget(this.session);
    this.server.close();
  }

  private beat(): void {
    const now = new Date();
    // The machine has slept, and the others with it.
    if (now.getTime() - this.beatAt > SILENCE_MS / 2) this.wokeAt = now.getTime();
    this.beatAt = now.getTime();
    // A beat that fails is made up for by the next.
    utimes(this.files(this.session).heart, now, now, () => undefined);
  }

  private files({ id }: Session) {
    return { heart: `${this.folder}/${id}`, socket: `${this.folder}/${id}.sock` };
  }
}

function kernelId(): string {
  const boot = existsSync(BOOT_ID) ? readFileSync(BOOT_ID) : randomBytes(16);
  return sha256(boot).slice(0, 10);
}

async function answers(path: string): Promise<boolean> {
  const socket = createConnection(path);
  try {
    await once(socket, "connect");
    return true;
  } catch (error) {
    // A paused runner's queue fills up, which is another error.
    return !hasCode(error, "ECONNREFUSED", "ENOENT");
  } finally {
    socket.destroy();
  }
}
