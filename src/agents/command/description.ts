import type { AgentDescription } from "../description.js";

export const command: AgentDescription<"command"> = {
  name: "command",
  title: "a command",
  apis: [],
  can: [],
  loadAdapter: () => import("./adapter.js"),
};
