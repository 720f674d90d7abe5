import { basename, dirname } from "node:path/posix";
import * as z from "zod";
import { SandboxError } from "../../../../base/errors.js";
import { parseJson } from "../../../../base/json.js";
import { copyIn, readFileOut } from "../archive.js";
import { type DockerClient, ignoreStatus } from "../connection.js";
import { asRequest, type CreateOptions } from "../container-options.js";
import { describePodman } from "./api.js";

// Podman's seccomp profile lets any user make a user namespace, and so reach the parts of the kernel that are meant for
// root. Docker's does not.

const CLONE_NEWUSER = 0x1000_0000;
const EPERM = 1;
const ENOSYS = 38;

const profileSchema = z.looseObject({ syscalls: z.array(z.looseObject({ names: z.array(z.string()) })) });
type Profile = z.infer<typeof profileSchema>;

export function forbidUserNamespaces(profile: Profile): Profile {
  const names = ["clone", "unshare"];
  const others = profile.syscalls
    .map((rule) => ({ ...rule, names: rule.names.filter((name) => ![...names, "clone3"].includes(name)) }))
    .filter((rule) => rule.names.length > 0);
  const flagIs = (valueTwo: number) => [{ index: 0, op: "SCMP_CMP_MASKED_EQ", value: CLONE_NEWUSER, valueTwo }];
  const ours = [
    { names, args: flagIs(0), action: "SCMP_ACT_ALLOW" },
    { names, args: flagIs(CLONE_NEWUSER), action: "SCMP_ACT_ERRNO", errnoRet: EPERM },
    // A filter cannot read the flags of this one. On this answer, the C library uses `clone` instead.
    { names: ["clone3"], action: "SCMP_ACT_ERRNO", errnoRet: ENOSYS },
  ];
  return { ...profile, syscalls: [...others, ...ours] };
}

/**
 * Calls `create` with the path of the engine's own profile, less user namespaces. Podman takes a profile only as a file
 * on its machine, which it reads once. So a container that is never started reads the one and holds the other.
 */
export async function withProfile(
  client: DockerClient,
  { name, Image, Labels }: Pick<CreateOptions, "name" | "Image" | "Labels">,
  create: (path: string) => Promise<void>,
): Promise<void> {
  const source = (await describePodman(client)).seccompProfile;
  // Podman cannot copy out a file that is mounted by itself.
  const Binds = source ? [`${dirname(source)}:/original:ro`] : [];
  const options = { name, Image, Labels, Cmd: ["true"], Volumes: { "/profile": {} } };
  const holder = await client.docker.createContainer(
    asRequest({ ...options, HostConfig: { Binds, NetworkMode: "none" } }),
  );
  try {
    const file = source && (await readFileOut(client, holder.id, `/original/${basename(source)}`));
    const original = profileSchema.safeParse(parseJson(`${file}`));
    const folder = (await holder.inspect()).Mounts.find(({ Destination }) => Destination === "/profile")?.Source;
    if (!original.success || !folder) {
      throw new SandboxError(`cannot read Podman's seccomp profile${source && ` ${source}`}`, {
        remedy: "Install the package containers-common, or correct seccomp_profile in containers.conf.",
      });
    }
    const content = JSON.stringify(forbidUserNamespaces(original.data));
    await copyIn(client, holder.id, "/profile", [{ name: "seccomp.json", content, mode: 0o644 }]);
    await create(`${folder}/seccomp.json`);
  } finally {
    await ignoreStatus([404], holder.remove({ v: true }));
  }
}
