import { connect, ignoreStatus, labelFilter } from "../../src/engines/docker/client/connection.js";
import { removeContainer } from "../../src/engines/docker/client/containers.js";
import { connectDocker } from "../../src/engines/docker/docker-engine.js";

/** Docker's own API, with which tests look behind the product. */
export const engine = await connect();
/** The same engine as the controller sees it, whichever one the developer has chosen for their own sandboxes. */
export const sandboxEngine = await connectDocker(process.env, () => undefined);

/** Removes every container, network and volume that has these labels. */
export async function removeLabelled(labels: Record<string, string>) {
  const { docker } = engine;
  const filters = labelFilter(labels);
  const containers = await docker.listContainers({ all: true, filters });
  await Promise.all(containers.map(({ Id }) => removeContainer(engine, Id)));
  for (const { Id } of await docker.listNetworks({ filters })) {
    const network = docker.getNetwork(Id);
    for (const Container of Object.keys((await network.inspect()).Containers ?? {})) {
      await ignoreStatus([404], network.disconnect({ Container, Force: true }));
    }
    await network.remove();
  }
  for (const { Name } of (await docker.listVolumes({ filters })).Volumes ?? []) await docker.getVolume(Name).remove();
}
