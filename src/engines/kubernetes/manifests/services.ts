import { SERVICES_FOLDER } from "../../../wire/services.js";
import { type ImageConfig, serviceContainer, serviceToolsCommand } from "../../services.js";
import type { Identity, ResourceLimits, ServiceSpec } from "../../spec.js";
import { objectName, SERVICE_PREFIX, VARIABLES_PART } from "../names.js";
import { HOSTS_MOUNT, literal, resources, securityContext, sharedMemoryVolume } from "./fields.js";
import { hashOf, manifest } from "./objects.js";

/** A service, the name by which the nodes get its image, and what that image runs. */
export type KnownService = { service: ServiceSpec; reference: string; config: ImageConfig };

/** The member's `SERVICES_FOLDER` in its claim. */
const SHARED = { name: "volume", subPath: "state/services" };

/**
 * A member's services are sidecars of its pod, so they are behind its wall and start after its gate. They share its
 * address, and end when it does. `ownImage` are the fields of a container in the member's image.
 */
export function sidecars(identity: Identity, services: KnownService[], limits: ResourceLimits, ownImage: object) {
  if (services.length === 0) return { containers: [], volumes: [] };
  const tools = {
    name: `${SERVICE_PREFIX}tools`,
    ...ownImage,
    command: serviceToolsCommand().map(literal),
    securityContext: securityContext({ capabilities: [], readOnlyRoot: true }),
    volumeMounts: [{ ...SHARED, mountPath: SERVICES_FOLDER }],
  };
  const all = services.map((known, index) => sidecar(identity, known, index, limits));
  return { containers: [tools, ...all.map(({ container }) => container)], volumes: all.map(({ volume }) => volume) };
}

function sidecar(
  identity: Identity,
  { service, reference, config }: KnownService,
  index: number,
  limits: ResourceLimits,
) {
  const spec = serviceContainer(service, config, 1, limits);
  const words = service.name
    .toLowerCase()
    .slice(0, 40)
    .split(/[^a-z0-9]+/);
  const name = SERVICE_PREFIX + [index + 1, ...words.filter(Boolean)].join("-");
  const container = {
    name,
    image: reference,
    imagePullPolicy: "IfNotPresent",
    restartPolicy: "Always",
    command: spec.entrypoint.map(literal),
    args: spec.command?.map(literal),
    env: Object.entries(spec.env).map(([variable, value]) => {
      if (!Object.hasOwn(service.env, variable)) return { name: variable, value: literal(value) };
      const secretKeyRef = { name: objectName(identity, VARIABLES_PART), key: keyOf(index, variable) };
      return { name: variable, valueFrom: { secretKeyRef } };
    }),
    workingDir: spec.workdir,
    resources: resources(spec, 1 / 16),
    securityContext: securityContext(spec),
    terminationMessagePolicy: "FallbackToLogsOnError",
    volumeMounts: [
      ...spec.mounts.map(({ path }) => ({ ...SHARED, mountPath: path, readOnly: true })),
      { name, mountPath: "/dev/shm" },
      HOSTS_MOUNT,
    ],
  };
  return { container, volume: sharedMemoryVolume(name, spec) };
}

/** A service's variables may come from the user's shell or .env, so they are in a Secret and in no other manifest. */
export function variablesSecret(identity: Identity, services: KnownService[]) {
  const entries = services.flatMap(({ service }, index) =>
    Object.entries(service.env).map(([variable, value]) => [keyOf(index, variable), value]),
  );
  return manifest("Secret", identity, VARIABLES_PART, { stringData: Object.fromEntries(entries) });
}

/** A variable's name may have characters that a Secret's key may not. */
function keyOf(index: number, variable: string): string {
  return `${index + 1}.${hashOf(variable)}`;
}
