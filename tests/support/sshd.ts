import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { execa } from "execa";

/** A real sshd on loopback, with keys of its own, in front of the tests' engine. */
export async function startSshd() {
  const folder = mkdtempSync(join(tmpdir(), "sandbox-test-"));
  const at = (name: string) => join(folder, name);
  for (const key of ["host", "user"]) await execa("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", at(key)]);
  // Run by root, sshd needs the folder that its service would make.
  if (userInfo().uid === 0) mkdirSync("/run/sshd", { recursive: true });
  const passed = Object.entries(process.env).filter(([name]) => /^(PATH|DOCKER_.*)$/.test(name));
  const write = (name: string, lines: string[], mode = 0o600) =>
    writeFileSync(at(name), `${lines.join("\n")}\n`, { mode });
  write("sshd_config", [
    `HostKey ${at("host")}`,
    `AuthorizedKeysFile ${at("user.pub")}`,
    "AuthenticationMethods publickey",
    "StrictModes no",
    "PermitUserRC no",
    `SetEnv HOME=${folder} ${passed.map(([name, value]) => `"${name}=${value}"`).join(" ")}`,
  ]);

  // As under inetd: an sshd for each connection, so that the test can count them and cut them.
  const state = { logins: 0, isCut: false };
  const serving = new Set<{ sshd: ChildProcess; end(): void }>();
  const server = createServer((socket) => {
    if (state.isCut) return socket.destroy();
    state.logins += 1;
    const sshd = spawn("/usr/sbin/sshd", ["-i", "-f", at("sshd_config"), "-E", at("log")]);
    const end = () => [socket, sshd.stdin, sshd.stdout].map((stream) => stream.destroy());
    const entry = { sshd, end };
    serving.add(entry);
    sshd.on("exit", () => serving.delete(entry));
    socket.on("error", end).pipe(sshd.stdin.on("error", end));
    sshd.stdout.pipe(socket);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;

  write("known_hosts", [`known ${readFileSync(at("host.pub"), "utf8")}`]);
  write("ssh_config", [
    ...["Host server", "HostKeyAlias known", "Host *", "HostName 127.0.0.1", `Port ${port}`, "BatchMode yes"],
    ...[`IdentityFile ${at("user")}`, "IdentitiesOnly yes", `UserKnownHostsFile ${at("known_hosts")}`],
  ]);
  // ssh finds ~/.ssh by the user's account, whatever HOME says.
  mkdirSync(at("bin"));
  write("bin/ssh", ["#!/bin/sh", `exec /usr/bin/ssh -F '${at("ssh_config")}' "$@"`], 0o755);

  function cut() {
    state.isCut = true;
    for (const { end } of serving) end();
  }
  return {
    state,
    cut,
    connections: () => serving.size,
    /** `server` is a known host. Any other name leads to the same sshd, as an unknown one. */
    env: { PATH: `${at("bin")}:${process.env.PATH}`, DOCKER_HOST: `ssh://${userInfo().username}@server:${port}` },
    stop() {
      cut();
      server.close();
      rmSync(folder, { recursive: true });
    },
  };
}
