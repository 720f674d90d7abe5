import { folded } from "./paths.js";

const MAX_HOPS = 40;

/** Whether a link ends outside the tree or in `.git`, by way of other links too. `links` gives targets by folded path. */
export function leavesTree(path: string, links: Map<string, string>): boolean {
  const reached: string[] = [];
  const ahead = folded(path).split("/");
  let hops = 0;
  for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    if (name === "" || name === ".") continue;
    if (name === ".git") return true;
    if (name === "..") {
      if (reached.pop() === undefined) return true;
      continue;
    }
    const target = links.get([...reached, name].join("/"));
    if (target === undefined) reached.push(name);
    else if (target.startsWith("/") || ++hops > MAX_HOPS) return true;
    else ahead.unshift(...folded(target).split("/"));
  }
  return false;
}
