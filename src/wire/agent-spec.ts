import * as z from "zod";
import { AGENTS } from "../agents/registry.js";
import { agentOptionsSchema } from "./agent.js";

export const agentKindSchema = z.enum(AGENTS.map(({ name }) => name));

export const agentSpecSchema = z.object({ kind: agentKindSchema, ...agentOptionsSchema.shape });
export type AgentSpec = z.infer<typeof agentSpecSchema>;

/** What decides an agent's way to its model. A kind alone stands for that agent with its usual provider. */
export const modelUserSchema = z.union([agentKindSchema, agentSpecSchema.pick({ kind: true, provider: true })]);
export type ModelUser = z.infer<typeof modelUserSchema>;
