import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { hostname, networkInterfaces } from "node:os";
import { LFS_STORAGE } from "../../wire/lfs.js";
import { AGENT_HOME, MOUNT_TOOLS, WORKSPACE } from "../../wire/paths.js";
import type { AgentEnvironment } from "../../wire/spec.js";
import { isMounted } from "./mounted.js";
import { noteUp } from "./setup/download-cache.js";
import { replaceFile } from "./store.js";

const FOLDER = "/etc/sandbox";
const SYSTEM_CAS = "/etc/ssl/certs/ca-certificates.crt";
const IMAGE_CAS = `${FOLDER}/image-ca.pem`;
export const ADDED_CAS = `${FOLDER}/ca.pem`;

const GIT_DEFAULTS: AgentEnvironment["gitConfig"] = [
  // The journal names commits, so they have to be on disk when it is.
  ["core.fsync", "committed,reference"],
  ["core.fsyncMethod", "batch"],
  // A collection in the background would be killed with the iteration.
  ["gc.autoDetach", "false"],
  ["maintenance.autoDetach", "false"],
  ["filter.lfs.clean", "git-lfs clean -- %f"],
  ["filter.lfs.smudge", "git-lfs smudge -- %f"],
  ["filter.lfs.process", "git-lfs filter-process"],
  ["filter.lfs.required", "true"],
  ["lfs.storage", LFS_STORAGE],
  // A file whose content the host did not have stays a pointer.
  ["lfs.skipDownloadErrors", "true"],
];

const WHEN_MOUNTED: AgentEnvironment["gitConfig"] = [
  ["safe.directory", WORKSPACE],
  ["core.hooksPath", `${MOUNT_TOOLS}/hooks`],
  // The branch's own file is what is watched for new commits.
  ["gc.packRefs", "false"],
];

/** Writes the environment, the trusted CAs and git's settings, where the agent can read but not change them. */
export function writeEnvironment({ env, cas, gitConfig }: AgentEnvironment): void {
  noteUp();
  mkdirSync(FOLDER, { recursive: true });
  const all = { HOME: AGENT_HOME, USER: "agent", LOGNAME: "agent", SHELL: "/bin/bash", ...env, ...ownAddresses(env) };
  const variables = Object.entries(all).map(([name, value]) => `${name}=${value.replaceAll("\0", "")}\0`);
  replaceFile(`${FOLDER}/env`, variables.join(""));

  if (!existsSync(IMAGE_CAS)) replaceFile(IMAGE_CAS, readFileSync(SYSTEM_CAS, "utf8"));
  const added = cas.map((pem) => `${pem.trim()}\n`).join("");
  replaceFile(ADDED_CAS, added);
  replaceFile(SYSTEM_CAS, readFileSync(IMAGE_CAS, "utf8") + added);

  const settings = [...GIT_DEFAULTS, ...(isMounted() ? WHEN_MOUNTED : []), ...gitConfig];
  replaceFile("/etc/gitconfig", settings.map(gitSetting).join(""));
}

/** A test that reaches its own server by the container's name or address must not be sent to the proxy. */
function ownAddresses({ NO_PROXY }: AgentEnvironment["env"]): AgentEnvironment["env"] {
  if (NO_PROXY === undefined) return {};
  const addresses = Object.values(networkInterfaces())
    .flatMap((list) => list ?? [])
    .filter(({ internal, family }) => !internal && family === "IPv4");
  const direct = [hostname(), ...addresses.map(({ address }) => address), NO_PROXY].join(",");
  return { NO_PROXY: direct, no_proxy: direct };
}

function gitSetting([key, value]: [string, string]): string {
  const quote = (text: string) => `"${text.replace(/[\\"]/g, "\\$&").replace(/[\0\r\n]/g, " ")}"`;
  const [section, ...middle] = key.split(".");
  const name = middle.pop();
  return `[${section}${middle.length > 0 ? ` ${quote(middle.join("."))}` : ""}]\n\t${name} = ${quote(value)}\n`;
}
