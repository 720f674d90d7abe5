/** The branch that holds a sandbox's finished work. */
export function branchOf(name: string): string {
  return `sandbox/${name}`;
}

/** One of the refs in which this repository keeps a sandbox's commits, such as `good` or `base`. */
export function sandboxRef(name: string, ref: string): string {
  return `refs/sandbox/${name}/${ref}`;
}

/** Whether the ref holds what a worker is still working on, and not something that it has set aside. */
export function isUnlanded(ref: string): boolean {
  return /\/rescue\/worker-\d+(-wip)?$/.test(ref);
}
