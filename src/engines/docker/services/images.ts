import { SandboxError } from "../../../base/errors.js";
import type { Emit } from "../../../base/progress.js";
import { type ImageConfig, imageConfigSchema, splitReference } from "../../services.js";
import type { ServiceSpec } from "../../spec.js";
import { type DockerClient, ignoreStatus } from "../client/connection.js";
import { registryOf } from "../client/login.js";
import { pullImage } from "../client/registry.js";
import { deadline, reasonOf, show } from "../images/registry.js";

export type ServiceImage = { id: string; config: ImageConfig };

/** Takes the engine's image of that name, and else pulls it with the user's login. */
export async function obtainServiceImage(
  client: DockerClient,
  { name, image }: Pick<ServiceSpec, "name" | "image">,
  emit: Emit,
): Promise<ServiceImage> {
  const inspect = () => client.docker.getImage(image).inspect();
  const pull = async () => {
    const from = splitReference(image);
    emit({ type: "info", text: `pulling ${image}` });
    await show(`pulling ${image}`, pullImage(client, from, undefined, deadline()), emit).catch((cause: unknown) => {
      throw new SandboxError(`cannot pull ${image}, the image of the service ${name}`, {
        cause,
        detail: reasonOf(cause),
        remedy: `Check its name and your login (docker login ${registryOf(from.repository)}), or pull it yourself. services.only can leave it out.`,
      });
    });
    return inspect();
  };
  const { Id: id, Config } = (await ignoreStatus([404], inspect())) ?? (await pull());
  return { id, config: imageConfigSchema.parse(Config) };
}
