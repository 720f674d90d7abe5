import { openai } from "../../providers/openai/provider.js";
import type { AgentDescription } from "../description.js";

export const codex: AgentDescription<"codex"> = {
  name: "codex",
  title: "Codex",
  layer: "codex",
  npmPackage: "@openai/codex",
  provider: openai,
  isProvidersOwn: true,
  apis: ["openai-responses"],
  home: { folder: ".codex", variable: "CODEX_HOME" },
  can: ["resume", "giveVerdicts"],
  loadAdapter: () => import("./adapter.js"),
};
