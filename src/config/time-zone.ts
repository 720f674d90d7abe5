import { realpath } from "node:fs/promises";
import { ifPresent } from "../base/errors.js";

/** The user's time zone, as a value for TZ. */
export async function timeZone({ TZ }: NodeJS.ProcessEnv): Promise<string> {
  const given = TZ?.replace(/^:/, "") || "/etc/localtime";
  if (!given.startsWith("/")) return given;
  // The link comes first, because Intl gives old names, such as Asia/Calcutta, which Debian no longer has.
  const linked = /\/zoneinfo[^/]*\/(?:posix\/)?(.+)$/.exec((await ifPresent(realpath(given))) ?? "")?.[1];
  return linked ?? Intl.DateTimeFormat().resolvedOptions().timeZone ?? "UTC";
}
