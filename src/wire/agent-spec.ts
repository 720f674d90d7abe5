import * as z from "zod";
import { AGENTS } from "../agents/registry.js";
import { agentOptionsSchema } from "./agent.js";

export const agentKindSchema = z.enum(AGENTS.map(({ name }) => name));

export const agentSpecSchema = z.object({ kind: agentKindSchema, ...agentOptionsSchema.shape });
export type AgentSpec = z.infer<typeof agentSpecSchema>;
