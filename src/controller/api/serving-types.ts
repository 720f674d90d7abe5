import type { SandboxOptions } from "./types.js";

// These types are published, like those of types.ts.

export type ForwardOptions = SandboxOptions & {
  /** Each is a port of the sandbox, or "LOCAL:PORT". A LOCAL of 0 takes any free port. */
  ports: (number | string)[];
  /** By default worker 1. */
  worker?: number;
  /** Forwards the checker's ports instead of a worker's. */
  checker?: boolean;
};

/** `local` is on this machine's loopback, and `port` in the sandbox. */
export type ForwardedPort = { local: number; port: number };

/** It goes on until it is closed, and tells `onProgress` of a port that cannot be reached. */
export type Forwarding = { name: string; ports: ForwardedPort[]; close(): Promise<void> };

export type ServeReportOptions = SandboxOptions & {
  /** By default any that is free. */
  port?: number;
};

/** The `url` holds the token, so whoever has it can read the report. It is served until it is closed. */
export type ServedReport = { url: string; close(): Promise<void> };
