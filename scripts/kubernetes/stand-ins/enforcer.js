// A stand-in for a network plugin that enforces NetworkPolicies. Like some real ones, it learns of a pod only after the
// pod has started. It ignores the policies of a namespace that has the label cluster.test/unenforced.
import { execFileSync } from "node:child_process";
import { reconcile } from "./api.js";
import { ruleset } from "./ruleset.js";

const NETWORK = process.argv[4];
const PATHS = {
  nodes: "/api/v1/nodes",
  namespaces: "/api/v1/namespaces",
  pods: "/api/v1/pods",
  policies: "/apis/networking.k8s.io/v1/networkpolicies",
};

const applied = new Map();

await reconcile(PATHS, async ({ nodes, ...objects }) => {
  const input = ruleset(objects);
  for (const { name } of nodes.map(({ metadata }) => metadata)) {
    if (applied.get(name) === input) continue;
    const network = `/run/netns/${name.replace("node", NETWORK)}`;
    execFileSync("nsenter", [`--net=${network}`, "nft", "--file", "-"], { input });
    applied.set(name, input);
  }
});
