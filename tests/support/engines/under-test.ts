import { describeEngine } from "../../../src/engines/docker/client/info.js";
import { engine } from "../docker.js";
import { Uplink } from "../uplink.js";
import { Origin } from "../walls/origin.js";
import { dockerProbe } from "./docker-probe.js";

// The tests in tests/e2e/engine-suite drive the built CLI, and reach behind it only through this file. An engine passes
// the suite with a probe of its own that has the same functions.

const { SecurityOptions } = await engine.docker.info();
const isRootlessDocker = !engine.isPodman && SecurityOptions.includes("name=rootless");

const docker = {
  probe: dockerProbe,
  traits: {
    /** What curl says of an address behind the wall. */
    unreachable: "curl: (7)",
    /** The interfaces of a member that have an IPv6 address. */
    ipv6: [],
    /** Whether a container whose runner has died is started again, and resumes its run, with no `up`. */
    restartsRunner: false,
    /** Whether the agent can send a ping at all. */
    pings: !isRootlessDocker,
    limitsMemory: (await describeEngine(engine)).canLimit.memory,
  },
  async startOrigin(hosts: string[]) {
    const uplink = await Uplink.create();
    return { uplink, origin: await Origin.start(uplink, { hosts }) };
  },
};

const kubernetes = async () => ({
  probe: (await import("./kubernetes-probe.js")).kubernetesProbe,
  // A NetworkPolicy drops packets where Docker has no route, and every pod has a link-local address.
  traits: { unreachable: "curl: (28)", ipv6: ["eth0"], restartsRunner: true, pings: true, limitsMemory: true },
  startOrigin: (await import("../cluster/internet.js")).startOrigin,
});

/** Podman is a dialect of Docker, which DOCKER_HOST chooses. */
export const { probe, traits, startOrigin } = process.env.TEST_NAMESPACE ? await kubernetes() : docker;
