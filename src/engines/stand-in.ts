import { SandboxError } from "../base/errors.js";
import type { Identity } from "./spec.js";

/** The demo's scripted model: a server that only the proxy of `owner` reaches, under the name `host`. */
export type StandIn = {
  /** The proxy's settings name this as its uplink. */
  name: string;
  owner: Identity;
  host: string;
  /** Any image that has Node and curl. */
  image: string;
  repository: string | undefined;
  /** Their contents, by path. */
  files: Record<string, string>;
  /** The one of `files` that Node runs. */
  program: string;
};

/** Resolves once the server answers. `run` runs a command in its container. */
export async function awaitStandIn(run: (argv: string[]) => Promise<{ code: number; stderr: string }>): Promise<void> {
  const retry = ["--retry-connrefused", "--retry", "30", "--retry-delay", "1", "--max-time", "10"];
  const { code, stderr } = await run([
    "curl",
    "--silent",
    "--show-error",
    "--insecure",
    ...retry,
    "https://127.0.0.1/",
  ]);
  if (code !== 0) throw new SandboxError("the scripted model did not start", { detail: stderr });
}
