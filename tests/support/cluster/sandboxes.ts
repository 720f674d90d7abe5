import { expect, onTestFinished, vi } from "vitest";
import { stringify } from "yaml";
import { LABEL } from "../../../src/engines/kubernetes/names.js";
import type { Project } from "../project.js";
import { call, pathOf } from "./admin.js";
import { Namespace } from "./namespace.js";

export const namespace = Namespace.current();

/** Selects all objects of the project's sandboxes, or those of one part. */
export function labelsOf({ id }: Project, part?: string) {
  return `${LABEL.repository}=${id}${part ? `,${LABEL.part}=${part}` : ""}`;
}

/** The parts of the project that have a pod, in order. */
export async function partsWithPods(project: Project) {
  return (await namespace.list("pods", labelsOf(project))).map(({ metadata }) => metadata.labels[LABEL.part]).sort();
}

/** Waits, with no command of ours, until the end of the run has left only worker 1 and the proxy. */
export async function untilWorkersAreFreed(project: Project, timeout = 240_000) {
  await vi.waitUntil(async () => (await namespace.list("jobs", labelsOf(project))).length === 0, {
    timeout,
    interval: 500,
  });
  await expect.poll(() => partsWithPods(project), { timeout: 30_000 }).toEqual(["agent", "proxy"]);
}

/** Sets a quota for the rest of the test, and gives what lifts it sooner. */
export async function setQuota(name: string, hard: Record<string, string>) {
  await namespace.add("resourcequotas", { metadata: { name }, spec: { hard } });
  const lift = async () => void (await namespace.delete("resourcequotas", name));
  onTestFinished(lift);
  const counted = () => call("GET", `${pathOf(namespace.name, "resourcequotas")}/${name}`);
  await expect.poll(counted, { timeout: 30_000 }).toContain('"used"');
  return lift;
}

/** Writes the section `kubernetes` of the user's own config. */
export function configureCluster(project: Project, kubernetes: object) {
  project.write({ "../home/.config/sandbox/config.yaml": stringify({ kubernetes }) });
}

/** The names of the doctor's findings, by their status. */
export async function doctor(project: Project) {
  const { code, stdout, output } = await project.sandbox(["doctor", "main", "--json"]);
  expect(stdout, output).toContain('"findings"');
  const { findings } = JSON.parse(stdout);
  const named = (wanted: string) => findings.filter(({ status }) => status === wanted).map(({ name }) => name);
  return { code, output, passed: named("pass"), warned: named("warn"), failed: named("fail") };
}
