import { readFile } from "node:fs/promises";
import { parse } from "yaml";
import { assetPath } from "../../assets.js";
import type { StandIn } from "../../engines/engine.js";
import type { Identity } from "../../engines/spec.js";
import { MODEL_FILES, MODEL_HOSTS, scriptSchema } from "../../wire/scripted-model.js";
import type { Authority } from "./certificates.js";

/** `name` is that of the uplink on which the scripted model answers, and `key` is the made-up key that it accepts. */
export type ScriptedModel = { name: string; authority: Authority; key: string };

const PROGRAM = "/srv/scripted-model.mjs";

export async function describeStandIn(
  { name, authority, key }: ScriptedModel,
  owner: Identity,
  image: string,
): Promise<StandIn> {
  const tls = await authority.issue(MODEL_HOSTS);
  const conversations: unknown = parse(await readFile(assetPath("assets/examples/php-app.script.yaml"), "utf8"));
  const files = {
    [PROGRAM]: await readFile(assetPath("dist/scripted-model.mjs"), "utf8"),
    [MODEL_FILES.cert]: tls.cert,
    [MODEL_FILES.key]: tls.key,
    [MODEL_FILES.script]: JSON.stringify(scriptSchema.parse({ key, conversations })),
  };
  return { name, owner, image, hosts: MODEL_HOSTS, files, program: PROGRAM };
}
