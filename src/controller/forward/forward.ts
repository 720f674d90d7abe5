import type { Socket } from "node:net";
import { explain } from "../../base/errors.js";
import { list } from "../../base/format.js";
import { type Member, memberName } from "../../wire/members.js";
import type { ForwardedPort, Forwarding } from "../api/serving-types.js";
import { type Listener, listenOnLoopback } from "../loopback.js";
import { ConnectionLost } from "../runner-client/client.js";
import { absentMember } from "../sandbox/absent-member.js";
import type { BasicSandbox } from "../sandbox/sandbox.js";
import { openTunnel, reset } from "./tunnel.js";

/**
 * Makes these ports of a member reachable on this machine's loopback: all of them, or none. Each new connection goes to
 * the runner that is there by then, so the forwarding outlasts a restart. Closing it closes the sandbox's handle.
 */
export async function forwardPorts(
  sandbox: BasicSandbox,
  member: Member,
  wanted: ForwardedPort[],
): Promise<Forwarding> {
  const listeners: Listener[] = [];
  const close = () => {
    for (const listener of listeners) listener.close();
    return sandbox.disconnect();
  };
  try {
    const routes = wanted.map(({ local, port }) => ({ local, port, route: new Route(sandbox, member, port) }));
    const runner = await sandbox.member(member).liveRunner();
    if (!runner) throw await absentMember(sandbox, member);
    const { ports: listening } = await runner.ask("ports", {});

    const ports: ForwardedPort[] = [];
    for (const { local, port, route } of routes) {
      const remedy = `Put another port before it, or 0 for any that is free: sandbox forward 0:${port}`;
      const listener = await listenOnLoopback(local, (socket) => void route.carry(socket), remedy);
      listeners.push(listener);
      ports.push({ local: listener.port, port });
    }
    for (const { port, route } of routes) if (!listening.includes(port)) route.warnOfNoServer(listening);
    return { name: sandbox.name, ports, close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** The way to one port. A browser tries again and again, so it tells of each kind of trouble once, and of its end. */
class Route {
  private trouble: string | undefined;
  private readonly label: string;

  constructor(
    private readonly sandbox: BasicSandbox,
    private readonly member: Member,
    private readonly port: number,
  ) {
    this.label = `port ${port} of ${member === 1 ? "" : `${memberName(member)} of `}${sandbox.name}`;
  }

  async carry(socket: Socket): Promise<void> {
    const { sandbox, member, port } = this;
    try {
      const runner = await sandbox.member(member).liveRunner();
      if (!runner) throw await absentMember(sandbox, member);
      if (await openTunnel(runner, port, socket)) return this.recover();
      if (this.trouble !== "no server") this.warnOfNoServer((await runner.ask("ports", {})).ports);
    } catch (error) {
      // A lost connection's remedy is to run the command again, but the next client finds the cause or the runner.
      const why = error instanceof ConnectionLost ? error.message : explain(error);
      // A client that has left took its request with it, which is no fault of the sandbox.
      if (!socket.destroyed) this.warn(why, `cannot reach ${this.label}: ${why}`);
    }
    reset(socket);
  }

  warnOfNoServer(listening: number[]): void {
    const others = listening.length > 0 ? `\nThese ports have a server: ${list(listening.map(String))}.` : "";
    const remedy = "It will work as soon as a server listens there, on localhost or on all addresses.";
    this.warn("no server", `nothing listens on ${this.label}${others}\n${remedy}`);
  }

  private warn(trouble: string, text: string): void {
    if (this.trouble !== trouble) this.sandbox.warn(text);
    this.trouble = trouble;
  }

  private recover(): void {
    if (this.trouble) this.sandbox.inform(`${this.label} answers now`);
    this.trouble = undefined;
  }
}
