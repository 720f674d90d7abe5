import type { AgentActivity, AgentOptions, AgentResult, ExtraUsage } from "../wire/agent.js";

export type AgentRequest = {
  agent: AgentOptions;
  /** Set for a read-only call (choosing, reviewing, judging): the JSON Schema of the answer. */
  schema?: Record<string, unknown>;
  /** What is left of the cost limit, in US dollars. */
  budget: number;
  /** A folder for the invocation's files, which the agent can read but not write. */
  folder: string;
  /** The id of a session to go on with. */
  resume?: string;
  /** No model has answered in this run yet. */
  isFirst?: boolean;
};

/** The program gets the prompt on stdin, and runs as `agent` in the workspace. */
export type Invocation = {
  argv: string[];
  env: Record<string, string>;
  /** The files to write into the request's folder first, by name. */
  files: Record<string, string>;
  /** Set if stdin stays open for notes until the agent has answered. It encodes the prompt, and each note. */
  message?: (text: string) => string;
};

export type AgentExit = { code: number | null; signal: string | null; stderr: string };

/** What a stream has shown so far. */
export type StreamStatus = {
  /** Set once the model has answered. */
  answering?: { model?: string };
  /** The id under which the program saves the conversation. */
  session?: string;
  extraUsage?: ExtraUsage;
  /** What the call has used so far, where the program reports that before it ends. */
  spent?: Pick<AgentResult, "cost" | "tokens">;
};

/** Follows one process's stdout, in bounded memory. Never throws, whatever it is fed. */
export type StreamReader = {
  line(text: string): AgentActivity[];
  readonly status: StreamStatus;
  /** Whether the agent has given its final answer, and only has to exit. */
  finished(): boolean;
  result(exit: AgentExit): AgentResult;
};

/** Says how to start one kind of agent, and parses its output. It does no I/O. */
export interface Adapter {
  invoke(request: AgentRequest): Invocation;
  read(request: AgentRequest): StreamReader;
}
