import * as z from "zod";
import { UsageError } from "../../base/errors.js";
import { yesOrNo } from "../values.js";
import type { Definition } from "./definition.js";

/** What a service asks for and can never have, as against a mistake in how it is written. */
export class Refusal extends UsageError {
  constructor({ name }: Definition, where: string, why: string, remedy?: string) {
    super(`${where}: ${why}`, {
      remedy:
        remedy ??
        `Leave ${name} out with services.only, or replace that key under services.add.${name} in sandbox.yaml.`,
    });
  }
}

const isFilled = z.unknown().transform((value) => !Array.isArray(value) || value.length > 0);
const isOtherThan = (...harmless: string[]) => z.string().transform((value) => !["", ...harmless].includes(value));

const REFUSED: Record<string, [asks: z.ZodType<boolean>, what: string]> = {
  privileged: [yesOrNo, "be privileged"],
  network_mode: [isOtherThan("bridge", "default"), "use the host's network, or any but the sandbox's"],
  pid: [isOtherThan("private"), "see the processes of the host or of another container"],
  ipc: [isOtherThan("private", "shareable", "none"), "share memory with the host or another container"],
  uts: [isOtherThan(), "share the host's name"],
  cgroup: [isOtherThan("private"), "see the host's cgroups"],
  userns_mode: [isOtherThan(), "choose its user namespace"],
  use_api_socket: [yesOrNo, "have the engine's socket"],
  devices: [isFilled, "have the host's devices"],
  device_cgroup_rules: [isFilled, "have the host's devices"],
  gpus: [isFilled, "have the host's devices"],
  volumes_from: [isFilled, "have another container's volumes"],
  provider: [isFilled, "be run by a program on the host"],
};

const TAKEN = [
  ...["image", "entrypoint", "command", "environment", "env_file", "user", "working_dir", "healthcheck"],
  ...["ports", "expose", "hostname", "container_name", "networks", "links", "depends_on"],
  ...["volumes", "tmpfs", "configs", "secrets", "profiles", "extends", "build"],
];
/** The sandbox sees to these itself, or they change nothing that a test could see. */
const NEEDLESS = [
  ...["restart", "init", "shm_size", "logging", "labels", "label_file", "annotations", "attach", "develop", "deploy"],
  ...["tty", "stdin_open", "stop_signal", "stop_grace_period", "pull_policy", "read_only", "cap_drop"],
  ...["mem_limit", "mem_reservation", "memswap_limit", "cpus", "cpu_shares", "pids_limit"],
];

export function refuseHostAccess(service: Definition): void {
  for (const [key, [asks, what]] of Object.entries(REFUSED)) {
    if (service.last(key, asks)) throw new Refusal(service, service.where(key), `a service may not ${what}`);
  }
}

/** The keys that have no effect here and might have had one, such as `cap_add`, or a misspelled one. */
export function ignoredKeys(service: Definition): string[] {
  const known = [...TAKEN, ...NEEDLESS, ...Object.keys(REFUSED)];
  return service.keys.filter((key) => !known.includes(key) && !key.startsWith("x-"));
}
