import { anthropic } from "../../providers/anthropic/provider.js";
import type { AgentDescription } from "../description.js";

export const copilot: AgentDescription<"copilot"> = {
  name: "copilot",
  title: "Copilot CLI",
  layer: "copilot",
  npmPackage: "@github/copilot",
  provider: anthropic,
  apis: ["anthropic", "openai", "openai-responses"],
  home: { folder: ".copilot", variable: "COPILOT_HOME" },
  can: ["giveVerdicts"],
  loadAdapter: () => import("./adapter.js"),
};
