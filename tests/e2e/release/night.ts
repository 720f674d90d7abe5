// One night with a done, a blocked and a waiting task. The samples in tests/fixtures were recorded from the release as
// it went through this, so the project and the steps must stay as they are.
import { startLocalGitHub } from "../../support/github/local.js";
import { REPOSITORY } from "../../support/github/state.js";
import { Project } from "../../support/project.js";
import { inside, run } from "../cli/project.js";

const AGENT = `#!/bin/bash
cat >/dev/null
if [[ -n $SANDBOX_SCHEMA ]]; then
  echo '{"findings": [{"kind": "missing", "task": "", "title": "Export", "detail": "As CSV."}]}'
  exit
fi
echo "Thoughts on $SANDBOX_TASK_ID" >>feedback.md
curl --silent --output /dev/null https://refused.test
case $SANDBOX_TASK_ID in
  B) touch broken ;;
  *) echo "$SANDBOX_TASK_ID" | tee -a guarded.txt >>"$SANDBOX_TASK_ID.txt" ;;
esac
git add --all -- . ':!feedback.md'
git commit --quiet --message "Do $SANDBOX_TASK_ID"
echo "<promise>DONE</promise>"
`;

const story = (id: string, more = {}) => ({ id, title: `Task ${id}`, passes: false, ...more });

export const SKILL = { "../home/.claude/skills/tidy/SKILL.md": "Keep it tidy.\n" };

export const CONFIG = {
  template: "node-24",
  agent: { command: "./agent" },
  checks: [{ name: "sound", run: "if test -e broken; then echo 'it is broken'; exit 1; fi" }],
  protect: ["guarded.txt"],
  limits: { attempts: 1 },
  network: { allow: ["allowed.test"] },
};

export function nightProject() {
  const backlog = { userStories: [story("A"), story("B"), story("C", { dependsOn: ["B"] })] };
  const files = { agent: AGENT, "work.json": backlog, "guarded.txt": "", "spec.md": "Export.\n", ...SKILL };
  return Project.create({ files, config: CONFIG });
}

export async function playNight(project: Project) {
  await run(project, "up --tasks work.json --max-iterations 9 --trust", 3);
}

/** Each field as `PATH: TYPE`. */
function fields(value: unknown, path: string): string[] {
  if (Array.isArray(value)) return [`${path}: array`, ...value.flatMap((item) => fields(item, `${path}[]`))];
  if (value === null || typeof value !== "object") return [`${path}: ${value === null ? "null" : typeof value}`];
  const tag = "type" in value ? `(${value.type})` : "";
  return [`${path}: object`, ...Object.entries(value).flatMap(([key, item]) => fields(item, `${path}${tag}.${key}`))];
}

/** Runs every command that has --json, after that night, and gives all the fields that they print. */
export async function jsonFields(project: Project): Promise<string[]> {
  const found: string[] = [];
  const note = async (line: string, options = {}) => {
    const { stdout, output } = await project.sandbox([...line.split(" "), "--json"], options);
    if (!stdout) throw new Error(`sandbox ${line} --json printed nothing:\n${output}`);
    const values = line.startsWith("logs") ? stdout.trim().split("\n") : [stdout];
    for (const value of values) found.push(...fields(JSON.parse(value), `${line} $`));
  };

  await inside(project, "touch unchecked loose; git add unchecked; git commit --quiet --message Unchecked");
  for (const line of ["tasks work.json", "status", "ls", "fetch", "denied", "report", "report main", "image ls"]) {
    await note(line);
  }
  for (const line of ["logs", "logs --prompts", "logs --proxy", "prune --dry-run", "merge --dry-run"]) await note(line);
  await note("audit --spec spec.md --tasks work.json --trust");

  const github = await startLocalGitHub();
  try {
    await project.git("init", "--quiet", "--bare", "../remote.git");
    await project.git("remote", "add", "origin", `https://github.com/${REPOSITORY}.git`);
    await project.git("config", `url.${project.root}/remote.git.insteadOf`, `https://github.com/${REPOSITORY}.git`);
    await project.git("push", "--quiet", "origin", "main");
    project.write({ "../ca.pem": github.ca });
    const env = {
      HTTPS_PROXY: github.uri,
      GH_TOKEN: github.state.token,
      NODE_EXTRA_CA_CERTS: `${project.root}/ca.pem`,
    };
    await note("pr", { env });
  } finally {
    await github.stop();
  }

  await note("merge");
  await run(project, "rm");
  await note("doctor");
  await project.git("update-ref", "refs/sandbox/main/kept/old", "HEAD");
  await note("prune --yes");
  return [...new Set(found)].sort();
}
