import assert from "node:assert/strict";
import { LABEL } from "../../src/engines/kubernetes/names.js";
import { call, kubectl } from "../../tests/support/cluster/admin.js";
import { KINDS, type Namespace } from "../../tests/support/cluster/namespace.js";

/** Prints the milliseconds of CPU time and the KiB of memory of the processes whose command lines match. */
const SUM_PROCESSES = `
for p in /proc/[0-9]*; do
  if [[ $p != /proc/$$ && $(tr '\\0' ' ' <$p/cmdline) =~ $1 ]]; then
    read -ra stat <$p/stat
    ms=$((ms + (stat[13] + stat[14]) * 1000 / $(getconf CLK_TCK)))
    read -r _ resident _ < <(grep ^VmRSS $p/status)
    kib=$((kib + resident))
  fi
done
echo $ms $kib`;

/** What these processes of a part's pod have used so far, and hold now. */
export async function processUsage(namespace: Namespace, part: string, pattern: string) {
  const [pod] = await namespace.list("pods", `${LABEL.part}=${part}`);
  assert(pod, `there is no pod for ${part}`);
  const exec = ["exec", "--namespace", namespace.name, pod.metadata.name, "--container", "main", "--"];
  const { stdout } = await kubectl([...exec, "bash", "-c", SUM_PROCESSES, "-", pattern]);
  const [cpuMs, kib] = stdout.split(" ").map(Number);
  assert(cpuMs !== undefined && kib, `no process of ${part} matches ${pattern}`);
  return { cpuMs, megabytes: (kib * 1024) / 1e6 };
}

/** All requests that the API server has answered, from anyone. */
export async function apiRequests(): Promise<number> {
  const counts = [...(await call("GET", "metrics")).matchAll(/^apiserver_request_total\{.*\} (\S+)$/gm)];
  assert(counts.length > 0, "the API server counts no requests");
  return counts.reduce((sum, [, count]) => sum + Number(count), 0);
}

/** The objects that the namespace's sandboxes are made of, and their size as JSON. */
export async function storedObjects(namespace: Namespace) {
  const objects = (await Promise.all(KINDS.map((kind) => namespace.list(kind, LABEL.id)))).flat();
  return { objects: objects.length, kilobytes: JSON.stringify(objects).length / 1000 };
}
