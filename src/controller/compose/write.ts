import { existsSync, statSync } from "node:fs";
import { chmod, lstat, mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { assetPath } from "../../assets.js";
import { ifPresent, UsageError } from "../../base/errors.js";
import { loadConfig } from "../../config/load.js";
import { renderComposeFile } from "../../engines/compose/compose-file.js";
import { connectBuilder } from "../../engines/connect.js";
import type { Engine } from "../../engines/engine.js";
import type { SandboxSpec } from "../../engines/spec.js";
import type { ImagePlan } from "../../image/plan.js";
import { ensureImages } from "../images.js";
import { loadProject, type Project } from "../load/project.js";
import { readRequest, type UpCall } from "../load/request.js";
import { makePlan } from "../plan/plan.js";
import { markersFor } from "./markers.js";
import { composePlan } from "./plan.js";

const COPIED = [
  "compose/README.md",
  "compose/start-proxy",
  "compose/sandbox",
  "compose/sandbox-in-agent",
  "dist/control.mjs",
  "dist/runner.cjs",
];
const ALLOWLIST_HEAD =
  "# One rule a line, as under network.allow in sandbox.yaml. Routes that get a credential are in plan.json.";

/** Writes the project's sandbox out as a Compose project, and builds its images. A .env that is there stays. */
export async function writeCompose(options: UpCall, given: string): Promise<void> {
  const { env, emit } = options;
  const folder = resolve(options.cwd, given);
  await checkFolder(folder);
  const request = await readRequest(options);
  const { root, gitDir } = request.repository;
  if (gitDir !== join(root, ".git")) {
    throw new UsageError(`Compose mounts one folder, and this one has its git directory elsewhere: ${gitDir}`, {
      remedy: "Run this in the main working tree, or in a clone.",
    });
  }
  const markers = markersFor(await loadConfig(request.repository, env), env);
  const project = await loadProject({ ...request, env: { ...env, ...markers }, mode: "export" });
  const engine = await connectBuilder(options, "a Compose project");
  if (engine.name === "Podman") {
    throw new UsageError("a Compose project cannot run on Podman, where its network would reach the host", {
      remedy: "Use sandbox up there, or run this command with Docker.",
    });
  }
  const plan = makePlan(project, await engine.facts());
  for (const notice of plan.notices) emit(notice);
  const { stored, allowlist } = composePlan(project, plan, Object.keys(markers), emit);

  await ensureImages(engine, project, emit);
  const files: Record<string, string | Buffer> = {
    "plan.json": `${JSON.stringify(stored, null, 2)}\n`,
    "compose.yaml": await composeFile(engine, project, plan.sandbox, stored.secrets),
    allowlist: [ALLOWLIST_HEAD, ...allowlist, ""].join("\n"),
    ".env.example": envExample(root, stored.secrets),
    ".gitignore": ".env\n",
  };
  for (const path of COPIED) files[path.replace(/.*\//, "")] = await readFile(assetPath(path));

  await mkdir(folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    // The folder may have come with the repository, and a link in it may lead anywhere.
    if ((await ifPresent(lstat(join(folder, name))))?.isSymbolicLink()) await rm(join(folder, name));
    await writeFile(join(folder, name), content);
    // Whatever the umask, a container's user has to read them.
    await chmod(join(folder, name), content.toString().startsWith("#!") ? 0o755 : 0o644);
  }
}

async function checkFolder(folder: string): Promise<void> {
  if (!existsSync(folder)) return;
  const names = statSync(folder).isDirectory() ? await readdir(folder) : undefined;
  if (names && (names.length === 0 || ["plan.json", "control.mjs"].every((name) => names.includes(name)))) return;
  throw new UsageError(`${folder} is not an empty folder, nor one that this command wrote`, {
    remedy: "Name a new one.",
  });
}

async function composeFile(
  engine: Engine,
  { config, images }: Project,
  spec: SandboxSpec,
  secrets: string[],
): Promise<string> {
  const imageRepository = config.image?.repository;
  // With a repository, an image goes by the name by which another machine can pull it.
  const imageName = async (image: ImagePlan) =>
    imageRepository ? engine.images.nameIn(imageRepository, image) : image.tag;
  const agent = { ...spec.agent, image: await imageName(images.agent) };
  const proxy = { ...spec.proxy, image: await imageName(images.proxy) };
  const template = await readFile(assetPath("compose/compose.yaml"), "utf8");
  return renderComposeFile(template, { ...spec, agent, proxy }, { secrets, canPull: imageRepository !== undefined });
}

function envExample(root: string, secrets: string[]): string {
  const path = JSON.stringify(root).replaceAll("$", "\\$");
  const credentials =
    secrets.length > 0 ? ["", "# The agent never sees these.", ...secrets.map((name) => `${name}=`)] : [];
  return ["# The repository, on the engine's machine.", `REPOSITORY=${path}`, ...credentials, ""].join("\n");
}
