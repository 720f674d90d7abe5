import * as z from "zod";
import { AGENT_HOME } from "./paths.js";

/** Where the sandbox keeps the content of Git LFS files. Outside .git, it outlasts a repository that is restored. */
export const LFS_STORAGE = `${AGENT_HOME}/.local/share/sandbox/lfs`;

export const oidSchema = z.string().regex(/^[0-9a-f]{64}$/);

/** An object's path in a Git LFS store, on the host and in the sandbox alike. */
export function objectPath(oid: string): string {
  return `objects/${oid.slice(0, 2)}/${oid.slice(2, 4)}/${oid}`;
}

/** Writes a tar archive of the objects that `objectList` names on its stdin. */
export const ARCHIVE_OBJECTS = [
  "/usr/bin/tar",
  "--create",
  "--hard-dereference",
  `--directory=${LFS_STORAGE}`,
  "--files-from=-",
];

export function objectList(oids: string[]): string {
  return oids.map((oid) => `${objectPath(oid)}\n`).join("");
}
