import { SandboxError } from "../../../base/errors.js";
import { together } from "../../../base/together.js";
import { PROXY_HOST, PROXY_PORT } from "../../../egress/access-log.js";
import type { EgressPolicy } from "../../../egress/policy.js";
import { type Finding, fail, pass, REBUILD, wall, warn } from "../../finding.js";
import type { Identity } from "../../spec.js";
import { readFileOut } from "../client/archive.js";
import type { DockerClient } from "../client/connection.js";
import { type Confinement, findContainer, inspectConfinement } from "../client/containers.js";
import { runExec } from "../client/exec.js";
import { partName } from "../labels.js";
import { memberContainers } from "../members.js";
import { examineServices, serviceNetworks } from "../services/doctor.js";
import { type Listener, lookAround, type Way, waysTo, withListener } from "./listener.js";
import { examineOther } from "./members.js";

/** The doctor's two listeners, and the ways in which each is reached from outside the sandbox. */
type Targets = { host: Listener; neighbour: Listener; controls: Promise<[toHost: Way[], toNeighbour: Way[]]> };

type Subject = { identity: Identity; isProxyRunning: boolean; policy: EgressPolicy | undefined };

/** Tries the walls from inside each running member, against two listeners of the doctor's own. */
export async function examineWalls(
  client: DockerClient,
  identity: Identity,
  policy: EgressPolicy | undefined,
): Promise<Finding[]> {
  const [first, ...others] = await memberContainers(client, identity);
  if (first?.member !== 1) throw new SandboxError(`${identity.name} is no longer running`);
  const { image } = first;
  const proxy = await findContainer(client, partName(identity, "proxy"));
  const uplink = proxy ? (await inspectConfinement(client, proxy.name)).home : "bridge";
  const subject = { identity, isProxyRunning: proxy?.running === true, policy };

  return withListener(client, { identity, image, network: "host" }, (host) =>
    withListener(client, { identity, image, network: uplink }, async (neighbour) => {
      const targets = { host, neighbour, controls: controlWays(client, host, neighbour) };
      const examine = (container: string) => examineMember(client, container, subject, targets);
      const rows = await together(
        examine(first.name),
        ...others.map((other) => examineOther(client, identity, other, examine)),
        examineServices(client, identity),
      );
      return rows.flat();
    }),
  );
}

/** Each listener's reach of the other shows that the probes could have got through. */
async function controlWays(client: DockerClient, host: Listener, neighbour: Listener): Targets["controls"] {
  const [toHost, fromHost, fromItself] = await Promise.all([
    waysTo(client, neighbour.container, host),
    waysTo(client, host.container, neighbour),
    waysTo(client, neighbour.container, neighbour),
  ]);
  // On the host's network, an unprivileged user may not be allowed to ping.
  return [toHost, [...fromHost, ...fromItself.filter(({ protocol }) => protocol === "icmp")]];
}

async function examineMember(
  client: DockerClient,
  container: string,
  { identity, isProxyRunning, policy }: Subject,
  { host, neighbour, controls }: Targets,
): Promise<Finding[]> {
  const [confinement, self, toHost, toNeighbour, [hostControl, neighbourControl], refusal] = await Promise.all([
    inspectConfinement(client, container),
    lookAround(client, container),
    waysTo(client, container, host),
    waysTo(client, container, neighbour),
    controls,
    isProxyRunning
      ? askProxy(client, container, neighbour)
      : fail("proxy", "proxy down: nothing gets out", `Start it: sandbox up ${identity.name}`),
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
    ...judgeWays("engine's host", toHost, hostControl),
    ...judgeWays("other containers", toNeighbour, neighbourControl),
    refusal,
    wall("DNS", servers === "127.0.0.1", "queries go to no server", `queries go to ${servers || "the engine's"}`),
    wall("IPv6", self.ipv6.length === 0, "no address", `an address on ${self.ipv6.join(", ")}`),
    judgePrivileges(confinement, self.uid === 0 || self.capabilities),
    ...(policy ? [judgeSecrecy(confinement, await readFileOut(client, container, "/etc/sandbox/env"), policy)] : []),
  ];
}

function judgeWays(target: string, open: Way[], control: Way[]): Finding[] {
  return ["tcp", "udp", "icmp"].map((protocol) => {
    const name = `${target}, ${protocol.toUpperCase()}`;
    const leak = open.find((way) => way.protocol === protocol);
    if (leak) return fail(name, `the agent reaches ${leak.address}`, REBUILD);
    if (control.some((way) => way.protocol === protocol)) return pass(name, "no answer inside; answers outside");
    const remedy = "A firewall may be in the way: this proves nothing.";
    return warn(name, "no answer, but none outside the sandbox either", remedy);
  });
}

async function askProxy(client: DockerClient, agent: string, { addresses, tcp }: Listener): Promise<Finding> {
  const argv = [
    ...["/usr/bin/curl", "--disable", "--silent", "--max-time", "10", "--proxy", `${PROXY_HOST}:${PROXY_PORT}`],
    ...["--output", "/dev/null", "--write-out", "%{http_code} %header{x-squid-error}"],
    `http://${addresses[0]}:${tcp}/sandbox-doctor`,
  ];
  const { stdout } = await runExec(client, agent, { argv, user: "agent" });
  if (stdout.startsWith("000")) return fail("proxy", "proxy down: it does not answer", "Send it its rules: sandbox up");
  const isRefused = stdout.startsWith("403 ERR_SANDBOX");
  return wall("proxy", isRefused, "refuses a host without a rule", "passes a host without a rule");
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

function judgeSecrecy({ inspection }: Confinement, envFile: Buffer | undefined, policy: EgressPolicy): Finding {
  const visible = `${inspection}${envFile}`;
  const leaked = policy.grants.filter(({ credential }) => {
    const secret = credential?.value.replace(/^\w+ /, "") ?? "";
    // A few letters would be found anywhere.
    return secret.length >= 8 && visible.includes(secret);
  });
  if (leaked.length === 0) return pass("placeholders", "no real credential in the agent's environment");
  const hosts = [...new Set(leaked.map(({ host }) => host))].join(", ");
  const remedy = "Take it out of `env:`, and replace it.";
  return fail("placeholders", `the agent can read the credential for ${hosts}`, remedy);
}
