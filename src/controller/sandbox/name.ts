import { UsageError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import type { Repository } from "../../git/repository.js";

const LONGEST = 60;
const HASH_LENGTH = 6;

function isName(text: string): boolean {
  return /^[a-z0-9][a-z0-9-]*$/.test(text) && text.length <= LONGEST;
}

function slugOf(text: string): string {
  const words = text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .match(/[a-z0-9]+/g) ?? ["branch"];
  return words
    .join("-")
    .slice(0, LONGEST - HASH_LENGTH - 1)
    .replace(/-$/, "");
}

/** The branch's name, with a hash where characters are lost, so that feat/a-b and feat/a/b stay apart. */
export function defaultName({ branch }: Pick<Repository, "branch">): string {
  if (branch === undefined) return "detached";
  // Whoever has checked out a sandbox's branch means that sandbox.
  const own = branch.replace(/^sandbox\//, "");
  if (isName(own)) return own;
  return `${slugOf(branch)}-${sha256(branch).slice(0, HASH_LENGTH)}`;
}

export function checkName(name: string): string {
  if (isName(name)) return name;
  throw new UsageError(`${JSON.stringify(name)} cannot be a sandbox's name`, {
    remedy: `Use up to ${LONGEST} lower-case letters, digits and hyphens, with no hyphen first, such as ${slugOf(name)}.`,
  });
}
