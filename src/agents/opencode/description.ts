import { anthropic } from "../../providers/anthropic/provider.js";
import type { AgentDescription } from "../description.js";

export const opencode: AgentDescription<"opencode"> = {
  name: "opencode",
  title: "OpenCode",
  layer: "opencode",
  npmPackage: "opencode-ai",
  provider: anthropic,
  apis: ["anthropic", "openai", "openai-responses", "google", "bedrock"],
  home: { folder: ".config/opencode", variable: "OPENCODE_CONFIG_DIR" },
  can: ["reportCost", "giveVerdicts"],
  loadAdapter: () => import("./adapter.js"),
};
