import { SandboxError } from "../../../base/errors.js";
import { together } from "../../../base/together.js";
import type { EgressPolicy } from "../../../egress/policy.js";
import { type Finding, fail, REBUILD, wall } from "../../finding.js";
import type { Identity } from "../../spec.js";
import {
  askProxy,
  examineOther,
  judgeSecrecy,
  judgeSilence,
  judgeWays,
  proxyIsDown,
  readEnvFile,
  type Target,
  type Way,
} from "../../wall-probes.js";
import type { DockerClient } from "../client/connection.js";
import { type Confinement, findContainer, inspectConfinement } from "../client/containers.js";
import { partName } from "../labels.js";
import { memberContainers } from "../members.js";
import { findOwnAddress } from "../own-address.js";
import { examineServices, serviceNetworks } from "../services/doctor.js";
import { asAgent, type Listener, lookAround, waysTo, withListener } from "./listener.js";
import { withOwnListener } from "./own-listener.js";

type Listeners = { host: Listener; neighbour: Listener; machine: Target };
/** The doctor's listeners, and the ways in which each is reached from outside the sandbox. */
type Targets = Listeners & { controls: Promise<Record<keyof Listeners, Way[]>> };

type Subject = { identity: Identity; isProxyRunning: boolean; policy: EgressPolicy | undefined };

/** Tries the walls from inside each running member, against listeners of the doctor's own. */
export async function examineWalls(
  client: DockerClient,
  identity: Identity,
  policy: EgressPolicy | undefined,
): Promise<Finding[]> {
  const [first, ...others] = await memberContainers(client, identity);
  if (first?.member !== 1) throw new SandboxError(`${identity.name} is no longer running`);
  const { image } = first;
  const proxy = await findContainer(client, partName(identity, "proxy"));
  const networks = proxy ? (await inspectConfinement(client, proxy.name)).networks : [];
  const uplink = networks.find((name) => name !== partName(identity, "network")) ?? "bridge";
  const subject = { identity, isProxyRunning: proxy?.running === true, policy };

  const examineAll = async (listeners: Listeners) => {
    const targets = { ...listeners, controls: controlWays(client, listeners) };
    const examine = (container: string) => examineMember(client, container, subject, targets);
    const rows = await together(
      examine(first.name),
      ...others.map(({ member, name, running }) => {
        const probes = { run: asAgent(client, name), examine: () => examine(name) };
        return examineOther(identity.name, member, running ? probes : undefined);
      }),
      examineServices(client, identity),
    );
    const own = await findOwnAddress(client, identity);
    return [...rows.flat(), ...(own ? [fail("subnet", own.problem, own.remedy)] : [])];
  };
  // The neighbour comes first, as Podman gives the host its address on a network only while that is in use.
  return withListener(client, { identity, image, network: uplink }, (neighbour) =>
    withListener(client, { identity, image, network: "host" }, (host) =>
      withOwnListener(client, (machine) => examineAll({ host, neighbour, machine })),
    ),
  );
}

/** The listeners' reach of one another shows that the probes could have got through. */
async function controlWays(client: DockerClient, { host, neighbour, machine }: Listeners): Targets["controls"] {
  const [toHost, toMachine, fromHost, fromItself] = await Promise.all([
    waysTo(client, neighbour.container, host),
    waysTo(client, neighbour.container, machine),
    waysTo(client, host.container, neighbour),
    waysTo(client, neighbour.container, neighbour),
  ]);
  // On the host's network, an unprivileged user may not be allowed to ping.
  const pings = fromItself.filter(({ protocol }) => protocol === "icmp");
  return { host: toHost, neighbour: [...fromHost, ...pings], machine: toMachine };
}

async function examineMember(
  client: DockerClient,
  container: string,
  { identity, isProxyRunning, policy }: Subject,
  { host, neighbour, machine, controls }: Targets,
): Promise<Finding[]> {
  const run = asAgent(client, container);
  const [confinement, self, toHost, toNeighbour, toMachine, control, refusal] = await Promise.all([
    inspectConfinement(client, container),
    lookAround(client, container),
    waysTo(client, container, host),
    waysTo(client, container, neighbour),
    waysTo(client, container, machine),
    controls,
    isProxyRunning ? askProxy(run, neighbour, client.isPodman ? BESIDE_DOCKER : undefined) : proxyIsDown(identity.name),
  ]);
  const { networks, dns } = confinement;
  const servers = dns.join(", ");
  const ofServices = await serviceNetworks(client, identity, container, networks);
  const others = networks.filter((name) => !ofServices.includes(name));
  const hasOneWay = self.interfaces === networks.length && others.join() === partName(identity, "network");
  return [
    wall(
      "networks",
      hasOneWay,
      ofServices.length > 0 ? "its own, and that of its services" : "only its own",
      `${self.interfaces} interfaces, on ${networks.join(", ")}`,
    ),
    ...judgeWays("engine's host", toHost, control.host, self.canPing),
    ...judgeWays("other containers", toNeighbour, control.neighbour, self.canPing),
    ...(client.isLocal ? [judgeMachine(toMachine, control.machine)] : []),
    refusal,
    wall("DNS", servers === "127.0.0.1", "queries go to no server", `queries go to ${servers || "the engine's"}`),
    wall("IPv6", self.ipv6.length === 0, "no address", `an address on ${self.ipv6.join(", ")}`),
    judgePrivileges(confinement, self.uid === 0 || self.capabilities),
    ...(policy ? [judgeSecrecy(confinement, await readEnvFile(run), policy)] : []),
  ];
}

const BESIDE_DOCKER = "If Docker runs on the same machine, its firewall may drop the traffic of Podman's networks.";

/** The engine's host may be a virtual machine or a namespace, so the user's own machine is tried too. */
function judgeMachine([leak]: Way[], control: Way[]): Finding {
  const name = "this machine";
  if (leak) return fail(name, `the agent reaches ${leak.address} over ${leak.protocol.toUpperCase()}`, REBUILD);
  // A ping is answered by whatever has that address, which need not be the listener.
  const isReachable = control.some(({ protocol }) => protocol !== "icmp");
  return judgeSilence(name, isReachable);
}

function judgePrivileges({ isPrivileged, canGainPrivileges, binds }: Confinement, isPowerful: boolean): Finding {
  const problems = [
    isPrivileged && "the container is privileged",
    isPowerful && "the agent is root, or has capabilities",
    canGainPrivileges && "a setuid program could raise them",
    ...binds.filter((path) => path.endsWith(".sock")).map((path) => `${path} is mounted`),
  ].filter(Boolean);
  return wall("privileges", problems.length === 0, "none, and none to gain", problems.join("; "));
}
