import { Project } from "../tests/support/project.js";
import type { Bench } from "./part.js";

type Given = NonNullable<Parameters<typeof Project.create>[0]> & {
  /** Another build of the command to run, in place of this checkout's. */
  command?: string;
};

/** A repository whose agent is this shell script, with its images built. It goes, with its sandboxes, when the part ends. */
export async function benchProject(bench: Bench, agent: string, { command, ...given }: Given = {}): Promise<Project> {
  const project = await Project.create({
    ...given,
    files: { agent, ...given.files },
    config: { template: "node-24", agent: { command: "./agent" }, ...given.config },
  });
  if (command) project.cli = command;
  bench.defer(() => project.remove());
  await cli(project, ["image", "build", "--trust"]);
  // Only a build may need these certificates, and reading them adds a tenth of a second to every Node program.
  delete project.env.NODE_EXTRA_CA_CERTS;
  return project;
}

/** Runs the built CLI and gives its stdout. Throws, with all that it said, if its exit status is another. */
export async function cli(project: Project, args: string[], status = 0): Promise<string> {
  const { code, stdout, output } = await project.sandbox(args);
  if (code !== status) throw new Error(`sandbox ${args.join(" ")} exited with ${code}:\n${output}`);
  return stdout;
}

/** A backlog of `count` open tasks, named task-1 and so on. */
export function checklist(count: number): string {
  return Array.from({ length: count }, (_, index) => `- [ ] task-${index + 1}\n`).join("");
}

/** `count` small source files, a hundred to a folder. */
export function sourceFiles(count: number): Record<string, string> {
  const file = (n: number) => [`src/${Math.floor(n / 100)}/${n}.js`, `export const value = ${n};\n`.repeat(20)];
  return Object.fromEntries(Array.from({ length: count }, (_, n) => file(n)));
}
