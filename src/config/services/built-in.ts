import { type Database, imageName, layerOf, USUAL_PORTS } from "../detect/databases.js";

type Layer = Database["layer"];

/** What detection needs to know of a service that runs. */
export type Running = { image: string; hosts: string[]; ports: number[]; forwards: { published: number }[] };

/** The setup steps that serve each built-in database. */
const STEPS: Record<Layer, string[]> = {
  postgres: ["postgres", "databases"],
  mariadb: ["mariadb", "mariadb-databases"],
  redis: ["redis"],
};
const LAYERS = ["postgres", "mariadb", "redis"] as const;

/** A built-in database gives way to a service of its kind, and to any that has its port. */
export function replacedLayers(services: Running[]): Layer[] {
  const ports = portsTaken(services);
  return LAYERS.filter(
    (layer) => ports.includes(USUAL_PORTS[layer]) || services.some((service) => layerOf(imageName(service)) === layer),
  );
}

export function replacedSteps(services: Running[]): string[] {
  return replacedLayers(services).flatMap((layer) => STEPS[layer]);
}

/** The databases that are left to the layers, without the names and ports that the services have. */
export function besideServices(databases: Database[], services: Running[]): Database[] {
  const [replaced, ports, hosts] = [
    replacedLayers(services),
    portsTaken(services),
    services.flatMap(({ hosts }) => hosts),
  ];
  return databases
    .filter(({ layer }) => !replaced.includes(layer))
    .map((database) => ({
      ...database,
      ports: database.ports.filter((port) => !ports.includes(port)),
      hosts: database.hosts.filter((host) => !hosts.includes(host)),
    }));
}

function portsTaken(services: Running[]): number[] {
  return services.flatMap(({ ports, forwards }) => [...ports, ...forwards.map(({ published }) => published)]);
}
