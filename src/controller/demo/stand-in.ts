import { readFile } from "node:fs/promises";
import { parse } from "yaml";
import { assetPath } from "../../assets.js";
import { SandboxError } from "../../base/errors.js";
import { copyIn } from "../../engines/docker/client/archive.js";
import type { Engine, Labels } from "../../engines/docker/client/connection.js";
import { createContainer, removeContainer, startContainer } from "../../engines/docker/client/containers.js";
import { runExec } from "../../engines/docker/client/exec.js";
import { createOpenNetwork, deleteNetwork } from "../../engines/docker/client/networks.js";
import { onFreeSubnet } from "../../engines/docker/documentation-subnets.js";
import { MODEL_FILES, MODEL_HOSTS } from "../../programs/scripted-model/files.js";
import { scriptSchema } from "../../programs/scripted-model/script.js";
import type { Authority } from "./certificates.js";

/** The scripted model's container, and the network of the same name on which it answers for the model's host. */
export type StandIn = { name: string; labels: Labels; authority: Authority; key: string };

const PROGRAM = "/srv/scripted-model.mjs";

/** The image is any that has Node and curl. */
export async function startStandIn(engine: Engine, standIn: StandIn, image: string): Promise<void> {
  const { name, labels } = standIn;
  // With a way out, because the proxy reaches the npm registry through this network too.
  await onFreeSubnet((subnet) => createOpenNetwork(engine, { name, subnet, labels }));
  await createContainer(engine, {
    name,
    Image: image,
    Labels: labels,
    User: "root",
    Entrypoint: ["node", PROGRAM],
    HostConfig: { NetworkMode: name, Init: true, CapDrop: ["ALL"], CapAdd: ["NET_BIND_SERVICE"] },
    NetworkingConfig: { EndpointsConfig: { [name]: { Aliases: MODEL_HOSTS } } },
  });
  const files = Object.entries(await filesOf(standIn));
  await copyIn(
    engine,
    name,
    "/",
    files.map(([path, content]) => ({ name: path.slice(1), content, mode: 0o600 })),
  );
  await startContainer(engine, name);
  await untilListening(engine, name);
}

export async function removeStandIn(engine: Engine, { name }: StandIn): Promise<void> {
  await removeContainer(engine, name);
  await deleteNetwork(engine, name);
}

async function filesOf({ authority, key }: StandIn): Promise<Record<string, string>> {
  const tls = await authority.issue(MODEL_HOSTS);
  const conversations: unknown = parse(await readFile(assetPath("assets/examples/php-app.script.yaml"), "utf8"));
  return {
    [PROGRAM]: await readFile(assetPath("dist/scripted-model.mjs"), "utf8"),
    [MODEL_FILES.cert]: tls.cert,
    [MODEL_FILES.key]: tls.key,
    [MODEL_FILES.script]: JSON.stringify(scriptSchema.parse({ key, conversations })),
  };
}

async function untilListening(engine: Engine, container: string): Promise<void> {
  const retry = ["--retry-connrefused", "--retry", "30", "--retry-delay", "1", "--max-time", "10"];
  const argv = ["curl", "--silent", "--show-error", "--insecure", ...retry, "https://127.0.0.1/"];
  const { code, stderr } = await runExec(engine, container, { argv });
  if (code !== 0) throw new SandboxError("the scripted model did not start", { detail: stderr });
}
