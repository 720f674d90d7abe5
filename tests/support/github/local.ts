import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import type { AddressInfo, Socket } from "node:net";
import { createAuthority } from "../../../src/controller/demo/certificates.js";
import { GITHUB_HOSTS, githubHandler } from "./server.js";
import { initialState } from "./state.js";

/** The stand-in in this process, behind a proxy on loopback that leads every tunnel to it. */
export async function startLocalGitHub(hosts = GITHUB_HOSTS, handlerFor = githubHandler) {
  const state = initialState("made-up-token");
  const authority = await createAuthority("local GitHub");
  const github = createTlsServer(await authority.issue(hosts), handlerFor(state));
  const tunnels: { socket: Socket; identity?: string }[] = [];
  const proxy = createServer().on("connect", (request, socket: Socket) => {
    tunnels.push({ socket, identity: request.headers["proxy-authorization"] });
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    github.emit("connection", socket);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return {
    state,
    tunnels,
    ca: authority.pem,
    uri: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`,
    stop() {
      for (const { socket } of tunnels) socket.destroy();
      proxy.close();
    },
  };
}
