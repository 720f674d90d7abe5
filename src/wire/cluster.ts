// What the runner and an engine agree on where the engine restarts containers by itself, and they share no volume.

import { STATE } from "./paths.js";

/** Its presence tells the runner that it is on such an engine. Its value stays the same across those restarts. */
export const WORKLOAD_VARIABLE = "SANDBOX_WORKLOAD";

/** A runner that sends the pass to this port of the proxy is served by Squid, and gets its lines of the access log. */
export const LINK_PORT = 3129;
/** The proxy listens here, and a member's NetworkPolicy forbids it. */
export const FORBIDDEN_PORT = 3130;

/** Where a pod has the files of assets/kubernetes/scripts, and the pass. */
export const POD_SCRIPTS = "/opt/sandbox-pod";
export const PASS_FOLDER = "/etc/sandbox-pass";

/** A member that has this file ends once it is idle. Deleting the file keeps the member. */
export const RELEASED = `${STATE}/released`;

/** How long a container may take to come back. A new node, and the image's pull to it, take minutes. */
export const RESTART_MS = 15 * 60_000;
