import { UsageError } from "../../base/errors.js";
import { MEMBER_PORT } from "../../wire/members.js";
import { HIGHEST_PORT } from "../../wire/ports.js";
import type { ForwardedPort } from "../api/serving-types.js";

/** Reads each `[LOCAL:]PORT`. A `local` of 0 asks for any free port. */
export function parsePorts(typed: (string | number)[]): ForwardedPort[] {
  const ports = typed.map((one) => parsePort(`${one}`));
  const locals = ports.map(({ local }) => local);
  const twice = locals.find((local, index) => local !== 0 && locals.indexOf(local) !== index);
  if (twice === undefined) return ports;
  throw new UsageError(`the local port ${twice} is given twice`, { remedy: "Give each port a LOCAL of its own." });
}

function parsePort(text: string): ForwardedPort {
  const [, before, after] = /^(?:(\d+):)?(\d+)$/.exec(text) ?? [];
  const [local, port] = [Number(before ?? after), Number(after)];
  if (!(local <= HIGHEST_PORT && port >= 1 && port <= HIGHEST_PORT)) {
    throw new UsageError(`${JSON.stringify(text)} is not a port`, {
      remedy: `Write PORT or LOCAL:PORT, with numbers from 1 to ${HIGHEST_PORT}, such as 5173 or 8080:80.`,
    });
  }
  if (port === MEMBER_PORT) {
    throw new UsageError(`port ${port} is the runner's own, and is never forwarded`, {
      remedy: "Have your server listen on another port.",
    });
  }
  return { local, port };
}
