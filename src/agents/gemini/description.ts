import { google } from "../../providers/google/provider.js";
import type { AgentDescription } from "../description.js";

export const gemini: AgentDescription<"gemini"> = {
  name: "gemini",
  title: "Gemini CLI",
  layer: "gemini",
  npmPackage: "@google/gemini-cli",
  provider: google,
  isProvidersOwn: true,
  apis: ["google"],
  needsHttps: true,
  home: { folder: ".gemini" },
  can: ["giveVerdicts"],
  loadAdapter: () => import("./adapter.js"),
};
