import { anthropic } from "../../providers/anthropic/provider.js";
import type { AgentDescription } from "../description.js";

export const pi: AgentDescription<"pi"> = {
  name: "pi",
  title: "Pi",
  layer: "pi",
  npmPackage: "@earendil-works/pi-coding-agent",
  provider: anthropic,
  apis: ["anthropic", "openai", "openai-responses", "google", "bedrock"],
  home: { folder: ".pi/agent", variable: "PI_CODING_AGENT_DIR" },
  can: ["reportCost", "giveVerdicts"],
  loadAdapter: () => import("./adapter.js"),
};
