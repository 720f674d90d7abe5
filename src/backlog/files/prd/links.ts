import type { Node } from "jsonc-parser";
import type { Task } from "../../task.js";
import type { SourceLine } from "../backlog.js";
import { referenceKey, TaskNames, unknownDependency } from "../dependencies.js";
import { splitNumber } from "../ids.js";
import type { TaskNode } from "./find.js";
import { entriesOf, firstScalar, idAt, propertiesOf } from "./tree.js";

export const DEPENDS = /^(?:dependson|depends|dependencies|deps|blockedby|requires|prerequisites|after)$/;

type Named = TaskNode & { given: string | undefined };
type Reference = { name: string; node: Node; isStrict: boolean };

/** Fills in `dependsOn`. A dependency may name a task's id or title, a subtask ("3.2"), or a whole phase. */
export function resolveDependencies(
  tasks: Task[],
  named: Named[],
  text: string,
  locate: (node: Node) => SourceLine,
): Task[] {
  const ids = new Set(tasks.map(({ id }) => id));
  const [names, titles, scoped] = [new TaskNames(), new TaskNames(), new TaskNames()];
  const members = new Map<string, string[]>();
  const scope = (entry: Named | undefined, name: string) => `${entry?.groups.at(-1)?.node.offset} ${name}`;
  tasks.forEach(({ id, title }, index) => {
    const entry = named[index];
    names.add(entry?.given ?? id, id);
    scoped.add(scope(entry, entry?.given ?? id), id);
    titles.add(title, id);
    for (const key of entry?.groups.map(({ label }) => referenceKey(label)) ?? []) {
      if (!members.has(key)) members.set(key, []);
      members.get(key)?.push(id);
    }
  });
  const prefixes = new Set(named.flatMap(({ given }) => splitNumber(given?.toLowerCase() ?? "")?.prefix ?? []));
  return tasks.map((task, index) => {
    const entry = named[index];
    const find = (name: string) => (ids.has(name) ? name : (scoped.find(scope(entry, name)) ?? names.find(name)));
    const dependsOn = referencesOf(entry?.node, text).flatMap(({ name, node, isStrict }) => {
      const id = find(name) ?? titles.find(name);
      if (id !== undefined) return [id];
      const parent = /^(\w+)\.\d+$/.exec(name)?.[1];
      const near = members.get(referenceKey(name)) ?? find(parent ?? name.split(/[\s:]/, 1)[0] ?? "");
      if (near !== undefined) return [near].flat().filter((other) => other !== task.id);
      // "dependencies" also holds packages and prose, which stay in the body.
      const prefix = splitNumber(name.toLowerCase())?.prefix;
      const isId = !/\s/.test(name) && (isStrict || (prefix !== undefined && prefixes.has(prefix)));
      if (isId && task.status !== "done") throw unknownDependency(locate(node), task.id, name);
      return [];
    });
    return { ...task, dependsOn: [...new Set(dependsOn)] };
  });
}

function referencesOf(task: Node | undefined, text: string): Reference[] {
  return (task ? propertiesOf(task) : [])
    .filter(({ name }) => DEPENDS.test(name))
    .flatMap(({ name: field, value }) =>
      entriesOf(value).flatMap((node) => {
        const written = idAt(text, node) ?? idAt(text, firstScalar(node, ["id", "taskid"])?.value) ?? "";
        return (value.type === "string" ? written.split(",") : [written])
          .map((name) => ({ name: name.trim(), node, isStrict: field === "dependson" || field === "blockedby" }))
          .filter(({ name }) => !/^(?:none|n\/a|-|)$/i.test(name));
      }),
    );
}
