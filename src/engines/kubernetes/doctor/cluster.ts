import { readFile } from "node:fs/promises";
import { parse } from "yaml";
import * as z from "zod";
import { assetPath } from "../../../assets.js";
import { list } from "../../../base/format.js";
import { attempt, type Finding, fail, pass } from "../../finding.js";
import { ROLE_FILE, request } from "../client/connection.js";
import type { Cluster } from "../cluster.js";

const words = z.array(z.string());
const roleSchema = z.object({ rules: z.array(z.object({ apiGroups: words, resources: words, verbs: words })) });
const reviewSchema = z.object({ status: z.object({ allowed: z.boolean() }) });

export async function examineCluster(cluster: Cluster): Promise<Finding[]> {
  const { version, server, namespace } = cluster;
  return [
    pass("engine", `Kubernetes ${version} at ${server}, namespace ${namespace}`),
    ...(await attempt("permissions", () => examinePermissions(cluster))),
  ];
}

/** Asks about each verb by itself, since a cloud's own authorizer does not list its rules. Any user may ask that. */
async function examinePermissions(cluster: Cluster): Promise<Finding> {
  const { rules } = roleSchema.parse(parse(await readFile(assetPath(ROLE_FILE), "utf8")));
  const lacks = async (group: string | undefined, path: string, verb: string) => {
    const [resource, subresource] = path.split("/");
    const spec = { resourceAttributes: { namespace: cluster.namespace, group, resource, subresource, verb } };
    const review = { apiVersion: "authorization.k8s.io/v1", kind: "SelfSubjectAccessReview", spec };
    const answer = await request(cluster, "POST", "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", review);
    return reviewSchema.parse(answer).status.allowed ? [] : [`${verb} ${path}`];
  };
  const asked = rules.flatMap(({ apiGroups: [group], resources, verbs }) =>
    resources.flatMap((path) => verbs.map((verb) => lacks(group, path, verb))),
  );
  const missing = (await Promise.all(asked)).flat();
  if (missing.length === 0) return pass("permissions", "you have all that sandbox needs in the namespace");
  return fail("permissions", `you may not ${list(missing)}`, `Have this Role bound to you: ${assetPath(ROLE_FILE)}`);
}
