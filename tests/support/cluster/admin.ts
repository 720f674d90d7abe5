// The test cluster, as its administrator sees it. The product never gets these rights.
import { readFileSync } from "node:fs";
import { execa } from "execa";
import { Agent, request } from "undici";
import { parse } from "yaml";
import * as z from "zod";
import { assetPath } from "../../../src/assets.js";

/** Only `scripts/cluster run` sets this, so no test can meet a cluster of the user's own kubeconfig. */
export const CLUSTER_FOLDER = process.env.TEST_CLUSTER;
if (!CLUSTER_FOLDER) throw new Error("This needs the test cluster. Run it with: npm run test:cluster");

const KUBECONFIG = `${CLUSTER_FOLDER}/pki/admin.kubeconfig`;
const server: string = parse(readFileSync(KUBECONFIG, "utf8")).clusters[0].cluster.server;
const [ca, cert, key] = ["ca.crt", "admin.crt", "admin.key"].map((name) =>
  readFileSync(`${CLUSTER_FOLDER}/pki/${name}`),
);
const dispatcher = new Agent({ connect: { ca, cert, key } });

const GROUPS: Record<string, string> = {
  statefulsets: "apis/apps/v1",
  jobs: "apis/batch/v1",
  networkpolicies: "apis/networking.k8s.io/v1",
};

const listSchema = z.object({
  items: z.array(z.looseObject({ metadata: z.looseObject({ name: z.string() }) })),
});

/** Runs scripts/cluster, and gives its stdout. */
export async function cluster(...args: string[]) {
  return (await execa(assetPath("scripts/cluster"), args)).stdout;
}

export function kubectl(args: string[], { reject = true } = {}) {
  return execa("kubectl", ["--kubeconfig", KUBECONFIG, ...args], { reject, stripFinalNewline: false });
}

/** The text of the API server's answer. It is much cheaper than kubectl. What is already gone counts as deleted. */
export async function call(method: string, path: string, body?: object) {
  const headers = { "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json" };
  const reply = await request(`${server}/${path}`, { dispatcher, method, headers, body: JSON.stringify(body) });
  const text = await reply.body.text();
  const isGone = method === "DELETE" && reply.statusCode === 404;
  if (reply.statusCode >= 300 && !isGone) throw new Error(`${method} ${path}: ${text}`);
  return text;
}

export function pathOf(namespace: string, kind: string) {
  return `${GROUPS[kind] ?? "api/v1"}/namespaces/${namespace}/${kind}`;
}

export async function listAt(path: string, selector = "") {
  return listSchema.parse(JSON.parse(await call("GET", `${path}?labelSelector=${encodeURIComponent(selector)}`))).items;
}
