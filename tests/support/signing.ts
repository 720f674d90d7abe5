import { join } from "node:path";
import { execa } from "execa";
import type { Project } from "./project.js";

/** Makes an SSH key, with which the project's git can then sign and verify. */
export async function useSshKey(project: Project) {
  const key = join(project.home, "signing-key");
  await execa("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
  project.write({ "../home/signers": `user@example.com ${project.read("../home/signing-key.pub")}` });
  await project.git("config", "gpg.format", "ssh");
  await project.git("config", "user.signingKey", key);
  await project.git("config", "gpg.ssh.allowedSignersFile", join(project.home, "signers"));
}
