import { randomUUID } from "node:crypto";
import { copyIn } from "../../src/engines/docker/client/archive.js";
import { createContainer, removeContainer, startContainer } from "../../src/engines/docker/client/containers.js";
import { runExec } from "../../src/engines/docker/client/exec.js";
import { removeImage } from "../../src/engines/docker/client/images.js";
import { makeImage } from "../../src/engines/docker/images/build.js";
import { loadBase, part, withNeeded } from "../../src/image/layers.js";
import { networkFiles, proxyArgs } from "../../src/image/network.js";
import { planAgentImage } from "../../src/image/plan.js";
import { loadTemplate } from "../../src/image/templates.js";
import { engine } from "../../tests/support/docker.js";
import { buildNetwork } from "../../tests/support/environment.js";
import { beside, timed } from "../measure.js";
import type { Bench, Part } from "../part.js";

const TEMPLATE = "php-8.4";
const MOST_TIMES_INSTALLS = 1.25;

export const build: Part = {
  name: "build",
  about: "the cold build of php-8.4, beside its package installs alone",
  isLong: true,
  async run(bench) {
    const { total, phases } = await timeBuild(bench);
    const installs = await timeInstalls(bench);
    return [
      beside(`The cold build of \`${TEMPLATE}\``, total, "its installs", installs, MOST_TIMES_INSTALLS),
      ...[...phases].map(([phase, ms]) => ({ what: `Of that: ${phase}`, figure: ms / 1000, unit: "s" })),
    ];
  },
};

/** One `apt-get install` of all the packages and then one `npm install`, in a container of the base image. */
async function timeInstalls(bench: Bench): Promise<number> {
  const layers = [await loadBase(), ...(await withNeeded((await loadTemplate(TEMPLATE)).layers))];
  const steps = await Promise.all([
    part("apt", { packages: layers.flatMap(({ packages }) => packages) }),
    part("npm-stage", { packages: layers.flatMap(({ npm }) => npm), programs: ["claude"] }),
  ]);
  const name = `sandbox-bench-${randomUUID()}`;
  bench.defer(() => removeContainer(engine, name));
  await createContainer(engine, { name, Image: "node:24-trixie-slim", Cmd: ["sleep", "3600"] });
  await copyIn(engine, name, "/", networkFiles(buildNetwork()));
  await startContainer(engine, name);
  return timed(async () => {
    for (const step of steps) {
      const argv = ["sh", "-c", step.replace(/^.*?^RUN /ms, "")];
      const { code, stderr } = await runExec(engine, name, { argv, env: proxyArgs(buildNetwork()) });
      if (code !== 0) throw new Error(`an install failed: ${stderr}`);
    }
  });
}

/** A phase lasts until the next one starts. The image has a tag of its own, so that no sandbox's is replaced. */
async function timeBuild(bench: Bench) {
  const tag = `sandbox-bench:${randomUUID()}`;
  bench.defer(() => removeImage(engine, tag));
  const plan = { ...(await planAgentImage({ template: TEMPLATE, layers: [], packages: [] })), tag };
  const phases = new Map<string, number>();
  let current = { phase: "the other steps", since: performance.now() };
  const enter = (phase: string) => {
    phases.set(current.phase, (phases.get(current.phase) ?? 0) + performance.now() - current.since);
    current = { phase, since: performance.now() };
  };
  const total = await timed(() =>
    makeImage(engine, plan, { network: buildNetwork(), cache: false }, ({ type, text }) => {
      if (type === "build.step")
        enter(/^(apt-get|npm) install/.test(text) ? "the installing steps" : "the other steps");
      else if (text === "exporting layers") enter("storing the layers as an image");
    }),
  );
  enter("the end");
  return { total, phases };
}
