import { randomUUID } from "node:crypto";
import { call, cluster, listAt, pathOf } from "./admin.js";

/** What a sandbox is made of. A workload comes before its pods, so that they can be deleted in this order. */
export const KINDS = [
  ...["statefulsets", "jobs", "pods", "persistentvolumeclaims"],
  ...["services", "networkpolicies", "configmaps", "secrets"],
];

/** A namespace with Pod Security `baseline`, whose user has the Role that we ship and no other right. */
export class Namespace {
  constructor(
    readonly name: string,
    readonly kubeconfig: string,
  ) {}

  static async create() {
    const name = `test-${randomUUID().slice(0, 8)}`;
    return new Namespace(name, await cluster("user", name));
  }

  /** The one that setup.ts has made for this test file. */
  static current() {
    const { TEST_NAMESPACE = "", TEST_KUBECONFIG = "" } = process.env;
    return new Namespace(TEST_NAMESPACE, TEST_KUBECONFIG);
  }

  /** What sends the CLI here. */
  get env() {
    return { SANDBOX_ENGINE: "kubernetes", KUBECONFIG: this.kubeconfig };
  }

  list(kind: string, selector?: string) {
    return listAt(pathOf(this.name, kind), selector);
  }

  add(kind: string, object: object) {
    return call("POST", pathOf(this.name, kind), object);
  }

  patch(kind: string, name: string, change: object) {
    return call("PATCH", `${pathOf(this.name, kind)}/${name}`, change);
  }

  delete(kind: string, name: string, options: object = {}) {
    return call("DELETE", `${pathOf(this.name, kind)}/${name}`, { propagationPolicy: "Background", ...options });
  }

  async deleteLabelled(selector: string, kinds = KINDS) {
    for (const kind of kinds) {
      await Promise.all((await this.list(kind, selector)).map(({ metadata }) => this.delete(kind, metadata.name)));
    }
  }

  /** Without enforcement, NetworkPolicies are accepted and do nothing, as on many real clusters. */
  enforcePolicies(isOn: boolean) {
    const labels = { "cluster.test/unenforced": isOn ? null : "true" };
    return call("PATCH", `api/v1/namespaces/${this.name}`, { metadata: { labels } });
  }

  remove() {
    return call("DELETE", `api/v1/namespaces/${this.name}`);
  }
}
