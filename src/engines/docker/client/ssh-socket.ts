import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { Socket } from "node:net";
import { Duplex } from "node:stream";
import { SandboxError } from "../../../base/errors.js";

const COMPLAINT_LENGTH = 2_000;

/** An ssh process as a socket. Ending it closes only its input, which is how an exec learns that its own has ended. */
export class SshSocket extends Duplex {
  private complaint = "";

  constructor(private readonly ssh: ChildProcessWithoutNullStreams) {
    super({ allowHalfOpen: false });
    ssh.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.complaint = (this.complaint + text).slice(-COMPLAINT_LENGTH);
    });
    ssh.stdout.on("data", (chunk: Buffer) => this.push(chunk) || ssh.stdout.pause());
    // An ssh that no longer reads says why by its exit.
    ssh.stdin.on("error", () => ssh.stdin.destroy());
    Promise.all([once(ssh, "exit"), once(ssh.stdout, "end")]).then(
      ([[code]]) => (code === 0 ? this.push(null) : this.destroy(this.loss())),
      (error: Error) => this.destroy(error),
    );
  }

  override _read(): void {
    this.ssh.stdout.resume();
  }

  override _write(chunk: Buffer, _: BufferEncoding, done: () => void): void {
    this.ssh.stdin.write(chunk, () => done());
  }

  override _final(done: () => void): void {
    this.ssh.stdin.end();
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.ssh.kill();
    for (const pipe of this.ssh.stdio) pipe?.destroy();
    done(error);
  }

  // An HTTP agent calls the rest on the sockets that it keeps. An idle one must not keep the program alive.

  ref(): void {
    for (const handle of this.handles()) handle.ref();
  }

  unref(): void {
    for (const handle of this.handles()) handle.unref();
  }

  setKeepAlive(): this {
    return this;
  }

  setTimeout(): this {
    return this;
  }

  private handles() {
    return [this.ssh, ...this.ssh.stdio.filter((pipe) => pipe instanceof Socket)];
  }

  private loss(): SandboxError {
    return new SandboxError("the ssh connection to the Docker engine was lost", { detail: this.complaint });
  }
}
