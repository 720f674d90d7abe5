/** The branch that holds a sandbox's finished work. */
export function branchOf(name: string): string {
  return `sandbox/${name}`;
}
