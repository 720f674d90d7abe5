import { randomUUID } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { assetPath } from "../../assets.js";
import type { StandIn } from "../../engines/engine.js";
import type { Identity } from "../../engines/spec.js";
import type { Repository } from "../../git/repository.js";
import { MODEL_FILES, MODEL_HOSTS, scriptSchema } from "../../wire/scripted-model.js";
import { type Authority, createAuthority } from "./certificates.js";

const ACCOUNT_VARIABLE = /^(ANTHROPIC|CLAUDE|CODEX|OPENAI|GH|GITHUB)_/;

/**
 * A stand-in for the model, and an environment in which `up` uses it and no account of the user's.
 * Its network and CA are named in a user's config file of its own, so the example's sandbox.yaml stays fit for real use.
 */
export async function planScripted(repository: Repository, env: NodeJS.ProcessEnv) {
  const model = {
    name: `sandbox_${repository.id}_scripted-model`,
    authority: await createAuthority("sandbox demo"),
    key: `made-up-${randomUUID()}`,
  };
  const configHome = join(repository.gitDir, "sandbox-demo");
  const folder = join(configHome, "sandbox");
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, "ca.pem"), model.authority.pem);
  await writeFile(join(folder, "config.yaml"), stringify({ network: { uplink: model.name, ca: "ca.pem" } }));

  return {
    model,
    env: {
      ...Object.fromEntries(Object.entries(env).filter(([name]) => !ACCOUNT_VARIABLE.test(name))),
      CLAUDE_CODE_OAUTH_TOKEN: model.key,
      XDG_CONFIG_HOME: configHome,
      // A company's proxy would take these names to the real hosts.
      no_proxy: [env.no_proxy || env.NO_PROXY, ...MODEL_HOSTS].filter(Boolean).join(","),
    },
  };
}

/** `name` is that of the uplink on which the scripted model answers, and `key` is the made-up key that it accepts. */
type ScriptedModel = { name: string; authority: Authority; key: string };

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
