import { messageOf, SandboxError } from "../../../base/errors.js";
import { together } from "../../../base/together.js";
import { refuseSharedPorts } from "../../services.js";
import type { ServiceSpec } from "../../spec.js";
import type { KnownService } from "../manifests/services.js";

/** Learns what each service's image runs. One whose definition says that itself needs no registry. */
export async function resolveServices(
  services: ServiceSpec[],
  architecture: string,
  env: NodeJS.ProcessEnv,
): Promise<KnownService[]> {
  refuseSharedPorts(services);
  const resolve = async (service: ServiceSpec): Promise<KnownService> => {
    const { name, image, entrypoint, user } = service;
    if (entrypoint && user !== undefined) return { service, reference: image, config: {} };
    const { lookUpImage } = await import("./registry.js");
    const found = await lookUpImage(image, architecture, env).catch((cause: unknown) => {
      throw new SandboxError(`cannot read ${image}, the image of the service ${name}, from its registry`, {
        cause,
        detail: messageOf(cause instanceof TypeError ? (cause.cause ?? cause) : cause),
        remedy: `Check its name and your docker login. If only the nodes have it, give \`entrypoint\` and \`user\` under services.add.${name}.`,
      });
    });
    return { service, ...found };
  };
  return together(...services.map(resolve));
}
