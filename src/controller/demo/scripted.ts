import { randomUUID } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { assetPath } from "../../assets.js";
import type { Config } from "../../config/load.js";
import type { Identity } from "../../engines/spec.js";
import type { StandIn } from "../../engines/stand-in.js";
import type { Repository } from "../../git/repository.js";
import { MODEL_FILES, scriptSchema } from "../../wire/scripted-model.js";
import type { Project } from "../load/project.js";
import { type Authority, createAuthority } from "./certificates.js";

const ACCOUNT_VARIABLE = /^(ANTHROPIC|CLAUDE|CODEX|OPENAI|GH|GITHUB)_/;
/** It answers as a gateway, because only a gateway may have a private address, as a pod does. */
const HOST = "scripted-model.test";

/**
 * A stand-in for the model, and an environment in which `up` uses it and no account of the user's.
 * Its network and CA are named in a user's config file of its own, so the example's sandbox.yaml stays fit for real use.
 * That file gets `image`, for an engine that has to pull its images.
 */
export async function planScripted(repository: Repository, env: NodeJS.ProcessEnv, image: Config["image"]) {
  const model = {
    name: `sandbox_${repository.id}_scripted-model`,
    authority: await createAuthority("sandbox demo"),
    key: `made-up-${randomUUID()}`,
  };
  const configHome = join(repository.gitDir, "sandbox-demo");
  const folder = join(configHome, "sandbox");
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, "ca.pem"), model.authority.pem);
  await writeFile(join(folder, "config.yaml"), stringify({ network: { uplink: model.name, ca: "ca.pem" }, image }));

  return {
    model,
    env: {
      ...Object.fromEntries(Object.entries(env).filter(([name]) => !ACCOUNT_VARIABLE.test(name))),
      ANTHROPIC_BASE_URL: `https://${HOST}`,
      ANTHROPIC_AUTH_TOKEN: model.key,
      XDG_CONFIG_HOME: configHome,
      // A company's proxy would not find the scripted model.
      no_proxy: [env.no_proxy || env.NO_PROXY, HOST].filter(Boolean).join(","),
    },
  };
}

/** `name` is that of the uplink on which the scripted model answers, and `key` is the made-up key that it accepts. */
type ScriptedModel = { name: string; authority: Authority; key: string };

const PROGRAM = "/srv/scripted-model.mjs";

export async function describeStandIn(
  { name, authority, key }: ScriptedModel,
  owner: Identity,
  { images, config }: Project,
): Promise<StandIn> {
  const tls = await authority.issue([HOST]);
  const conversations: unknown = parse(await readFile(assetPath("assets/examples/php-app.script.yaml"), "utf8"));
  const files = {
    [PROGRAM]: await readFile(assetPath("dist/scripted-model.mjs"), "utf8"),
    [MODEL_FILES.cert]: tls.cert,
    [MODEL_FILES.key]: tls.key,
    [MODEL_FILES.script]: JSON.stringify(scriptSchema.parse({ key, conversations })),
  };
  const image = { image: images.agent.tag, repository: config.image?.repository };
  return { name, owner, host: HOST, ...image, files, program: PROGRAM };
}
