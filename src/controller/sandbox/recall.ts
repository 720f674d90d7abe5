import type { Flags } from "../../config/flags.js";
import type { Observed } from "../../engines/engine.js";
import { VERSION_1_FLAGS_FILE } from "../../wire/paths.js";
import type { UpRequest } from "../load/request.js";
import { describeFlags, parseFlags, readFlags, stillInForce } from "../store/remembered-flags.js";
import type { Sandbox } from "./sandbox.js";

/** The flags of a sandbox's earlier `up`s. One that does not exist has none. */
export async function rememberedFlags(sandbox: Sandbox, observed: Observed | undefined): Promise<Flags> {
  if (!observed) return {};
  const flags = (await readFlags(sandbox)) ?? (await flagsInVolume(sandbox));
  // Whether the tree is mounted holds for the sandbox's life, so the engine is the one to ask.
  return { ...flags, mount: observed.mountedTree === undefined ? undefined : true };
}

/** The first release kept them in the sandbox itself. The next `up` saves them on this machine. */
async function flagsInVolume({ engine, identity }: Sandbox): Promise<Flags> {
  const text = await engine.readStatusFile(identity, VERSION_1_FLAGS_FILE);
  return text ? parseFlags(text) : {};
}

/** Adds remembered flags to a request, and says so. */
export function withRemembered(request: UpRequest, remembered: Flags): UpRequest {
  const recalled = stillInForce(remembered, request.flags);
  const text = describeFlags(recalled);
  if (text) request.emit({ type: "info", text: `remembered from before: ${text}` });
  return { ...request, flags: { ...request.flags, ...recalled } };
}
