/** Where backlogs are looked for, in order of preference and in any letter case. */
export const USUAL_PATHS: string[] = [
  "prd.json",
  "scripts/ralph/prd.json",
  "ralph/prd.json",
  ".ralph/prd.json",
  "plans/prd.json",
  "tasks/prd.json",
  "PROGRESS.md",
  "fix_plan.md",
  "@fix_plan.md",
  ".ralph/fix_plan.md",
  "IMPLEMENTATION_PLAN.md",
  "ralph/IMPLEMENTATION_PLAN.md",
  "feature_list.json",
  "tasks.json",
  ".taskmaster/tasks/tasks.json",
  "TASKS.md",
  "PRD.md",
  "TODO.md",
  "doc/tickets",
  "docs/tickets",
  "tickets",
  ".tickets",
  "backlog/tasks",
  "issues",
  "goal.md",
  "tasks.yaml",
  "tasks.yml",
  "_bmad-output/implementation-artifacts/sprint-status.yaml",
  "docs/sprint-artifacts/sprint-status.yaml",
  "docs/sprint-status.yaml",
  "sprint-status.yaml",
  ".beads/issues.jsonl",
  ".ralph/agent/tasks.jsonl",
  "todo.txt",
];

export function isBeadsFile(path: string): boolean {
  return /(?:^|\/)\.beads\/[^/]+\.jsonl$/i.test(path);
}

export function importCommandFor(path: string): { importCommand?: string } {
  return isBeadsFile(path) ? { importCommand: `bd import -i ${path}` } : {};
}

const BESIDE_TICKETS =
  /^(?:[._].*|readme|index|prd|spec|agents|claude|changelog|feedback|(?:(?:ticket|task|issue|0+)[._-])?template)$/i;

/** Whether a file in a folder of tickets is one. A README, a template or the spec is not. */
export function isTicketFile(path: string): boolean {
  const stem = /(?:^|\/)([^/]+)\.(?:md|markdown)$/i.exec(path)?.[1];
  return stem !== undefined && !BESIDE_TICKETS.test(stem) && !/(?:^|\/)[._]?templates\/[^/]+$/i.test(path);
}
