import type { Tracker } from "./tracker.js";

const URL_FORM = /^(?:https?|git|ssh|git\+ssh|ssh\+git):\/\/(?:[^/@]*@)?([^/:@]+)(?::\d+)?\/(.*)$/i;
const SCP_FORM = /^(?:[^/@:]+@)?([^/@:]+):\/?(.*)$/;

/** The repository that a git remote names, if it is on the tracker at `url`, over HTTPS or ssh. */
export function parseRemote({ scope, connectPulls }: Tracker, url: string, remote: string): string | undefined {
  const { hostname, pathname } = new URL(url);
  const [, host = "", path = ""] = URL_FORM.exec(remote.trim()) ?? SCP_FORM.exec(remote.trim()) ?? [];
  const isHere = ["", "www.", "ssh.", "altssh."].some((alias) => alias + hostname === host.toLowerCase());
  // A server that is installed below a path has that path in its HTTPS remotes only.
  const root = `${pathname.slice(1)}/`;
  const below = /^\s*http/i.test(remote) && path.startsWith(root) ? path.slice(root.length) : path;
  const repository = below.replace(/\/$/, "").replace(/\.git$/i, "");
  return connectPulls && isHere && scope.pattern.test(repository) ? repository : undefined;
}
