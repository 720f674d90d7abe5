import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { execaSync } from "execa";

const CARRIED = /^(PATH|DOCKER_.*|NODE_EXTRA_CA_CERTS)$/;
export const npmRegistry = execaSync("npm", ["config", "get", "registry"]).stdout;

/** How a build reaches this machine's package mirrors. */
export function buildNetwork() {
  const { NODE_EXTRA_CA_CERTS: ca, HTTP_PROXY: http, HTTPS_PROXY: https, NO_PROXY: no } = process.env;
  return { cas: ca ? [readFileSync(ca, "utf8")] : [], npmRegistry, proxy: { http, https, no } };
}

/** Enough to reach the engine and the npm registry, and none of this machine's credentials or settings. */
export function cleanEnvironment(home: string): Record<string, string> {
  const { TEST_KUBECONFIG, TEST_REMOTE = "{}" } = process.env;
  return {
    DOCKER_CONFIG: join(homedir(), ".docker"),
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => CARRIED.test(name))),
    HOME: home,
    GIT_CONFIG_NOSYSTEM: "1",
    npm_config_registry: npmRegistry,
    ...JSON.parse(TEST_REMOTE),
    // Among the cluster's tests, no Docker engine answers the product.
    ...(TEST_KUBECONFIG && {
      SANDBOX_ENGINE: "kubernetes",
      KUBECONFIG: TEST_KUBECONFIG,
      DOCKER_HOST: "unix:///dev/null",
    }),
  };
}
