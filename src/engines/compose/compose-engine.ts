import { createConnection } from "node:net";
import type { BasicEngine } from "../engine.js";

/** The runner's socket is root's alone. This one leads to it, for commands that act as the repository's owner. */
export const RELAY_SOCKET = "/run/runner.sock";

export const START_PROJECT = "Start it: docker compose up -d --wait";

/** A Compose project, as its control container sees it: one sandbox, whose containers Compose starts and stops. */
export const composeEngine: BasicEngine = {
  name: "Compose",
  address: RELAY_SOCKET,
  isLocal: true,
  members: async () => [],
  connect,
  // Nothing in the control container can start a process beside the runner.
  connectReader: connect,
  runnerState: async () => "stopped",
};

async function connect(): ReturnType<BasicEngine["connect"]> {
  const stream = createConnection(RELAY_SOCKET);
  return {
    stream,
    explainLoss: () => ({ detail: "The agent's container does not answer.", remedy: START_PROJECT }),
    close: async () => void stream.destroy(),
  };
}
