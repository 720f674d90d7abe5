import * as z from "zod";
import { expand, itemsOf, mapOf, mapValues, type Project, readYamlFile, someText, type Variables } from "./files.js";
import { publishedPorts, type Service } from "./job.js";

/** In the root or a usual folder, and not one that is meant for production. */
const COMPOSE_FILE = /^((\.?docker|tests?)\/)?(docker-)?compose([.-](override|dev\w*|local|test\w*|ci))?\.ya?ml$/;

const pairs = z.array(someText).transform((lines) => {
  return Object.fromEntries(lines.map((line) => [line.replace(/=.*/s, ""), /=(.*)/s.exec(line)?.[1] ?? `$${line}`]));
});
const longPort = mapOf(someText).transform(({ published, target }) => `${published}:${target}`);
const serviceSchema = z.object({
  image: someText,
  hostname: someText,
  container_name: someText,
  command: itemsOf(someText),
  env_file: z.unknown().optional(),
  environment: z.union([pairs, mapOf(someText)]),
  ports: itemsOf(z.union([z.string(), longPort])),
});
const composeSchema = z.object({ services: mapOf(serviceSchema.optional().catch(undefined)) }).catch({ services: {} });

/** The services of the project's Compose files. The example stands in for the .env that Compose would read. */
export async function composeServices(project: Project, example: Variables): Promise<(Service & { file: string })[]> {
  const fill = (text: string) => expand(text, example);
  const found: (Service & { file: string })[] = [];
  for (const file of [...project.tracked].filter((path) => COMPOSE_FILE.test(path))) {
    for (const [name, service] of Object.entries(composeSchema.parse(await readYamlFile(project, file)).services)) {
      if (!service?.image) continue;
      found.push({
        file,
        image: fill(service.image) ?? service.image,
        hosts: [name, service.hostname, service.container_name],
        ports: publishedPorts(service.ports.map(fill)),
        env: { ...(service.env_file ? example : {}), ...mapValues(service.environment, fill) },
        command: fill(service.command.join(" ")) ?? "",
      });
    }
  }
  return found;
}
