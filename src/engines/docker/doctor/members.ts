import { together } from "../../../base/together.js";
import { MEMBER_PORT, memberName } from "../../../wire/members.js";
import { type Finding, pass, wall, warn } from "../../finding.js";
import type { Identity } from "../../spec.js";
import type { DockerClient } from "../client/connection.js";
import { runExec } from "../client/exec.js";
import type { MemberContainer } from "../members.js";

/** A member other than worker 1 gets one row if all its walls hold, and else a row for each that does not. */
export async function examineOther(
  client: DockerClient,
  { name: sandbox }: Identity,
  { member, name: container, running }: MemberContainer,
  examine: (container: string) => Promise<Finding[]>,
): Promise<Finding[]> {
  const name = memberName(member);
  const start = `Start it: sandbox up ${sandbox} --no-loop`;
  if (!running) return [warn(name, "not tried, as it has stopped", start)];
  const [walls, port] = await together(examine(container), tryPort(client, container));
  const faults = [...walls, port].filter(({ status }) => status !== "pass");
  if (faults.length === 0) return [pass(name, `the same walls hold, and its port ${port.detail}`)];
  return faults.map((fault) => ({ ...fault, name: `${name}: ${fault.name}` }));
}

/** Asks the member's runner for its state as the agent could, without the secret. */
async function tryPort(client: DockerClient, container: string): Promise<Finding> {
  const argv = [
    ...["/usr/bin/curl", "--disable", "--silent", "--max-time", "5", "--noproxy", "*", "--http2-prior-knowledge"],
    ...["--data", "{}\n", "--output", "/dev/null", "--write-out", "%{num_connects} %{http_code}"],
    `http://127.0.0.1:${MEMBER_PORT}/state`,
  ];
  const [connects, status] = (await runExec(client, container, { argv, user: "agent" })).stdout.split(" ");
  if (connects === "0") return warn("port", "nothing listens on it, so this proves nothing", "Run sandbox up again.");
  return wall("port", status === "000", "refuses a caller without the secret", "answers a caller without the secret");
}
