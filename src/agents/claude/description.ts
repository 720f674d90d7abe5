import { anthropic, CLAUDE_MODELS } from "../../providers/anthropic/provider.js";
import type { AgentDescription } from "../description.js";

export const claude: AgentDescription<"claude"> = {
  name: "claude",
  title: "Claude Code",
  npmPackage: "@anthropic-ai/claude-code",
  provider: anthropic,
  isProvidersOwn: true,
  apis: ["anthropic", "bedrock"],
  pricedModels: CLAUDE_MODELS,
  home: { folder: ".claude", variable: "CLAUDE_CONFIG_DIR" },
  plugins: {
    find: async (home) => (await import("./plugins.js")).findPlugins(home),
    records: [
      { kind: "installed", file: ".claude/plugins/installed_plugins.json", at: ["plugins"], fresh: { version: 2 } },
      { kind: "marketplaces", file: ".claude/plugins/known_marketplaces.json", at: [], fresh: {} },
      { kind: "enabled", file: ".claude/settings.json", at: ["enabledPlugins"], fresh: {} },
    ],
  },
  // Claude Code cannot learn the plan from a token, so it treats a Max plan as Pro.
  subscriptionModel: "Claude Code's default, which with a token is Sonnet, on a Max plan too. For Opus: --model opus",
  can: ["reportCost", "reportUsageWindows", "limitTurns", "disallowTools", "resume", "giveVerdicts", "takeNotes"],
  loadAdapter: () => import("./adapter.js"),
};
