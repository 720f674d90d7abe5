import type { AgentDescription } from "../description.js";

export const command: AgentDescription<"command"> = {
  name: "command",
  title: "a command",
  can: [],
  loadAdapter: () => import("./adapter.js"),
};
