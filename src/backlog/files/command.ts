// A Verify command is run as a check, so prose that is taken for a command would fail a good task. Text that is in
// doubt is therefore not run.

const PROGRAMS = new Set(
  `npm npx pnpm yarn bun bunx deno node tsc tsx vitest jest eslint biome prettier playwright make just task php composer
  phpunit pest phpstan python python3 pytest uv uvx poetry tox ruff mypy go gofmt golangci-lint cargo mvn gradle java
  dotnet bundle rake rails rspec ruby mix swift dart flutter zig cmake ctest bazel bash sh test [ [[ ! grep rg diff cmp
  cd ls cat jq curl git psql shellcheck true false exit env timeout`.split(/\s+/),
);
const PROSE =
  /\s(?:the|that|sure|should|must|and|then|to|is|are|it|in|on|of|with|for|an?|all|passes|succeeds|works|returns|shows|prints|outputs|fails|exits|manually|[→—–]|->)(?=[\s.,]|$)/i;
const NEVER_ENDS = /^(?:npm|pnpm|yarn|bun)(?: run)? (?:dev|start|serve|watch)(?:\s|$)|artisan serve|\s--watch(?:\s|$)/;
const NEEDS_A_SERVER = /^curl .*\b(?:localhost|127\.0\.0\.1)\b/;
const NEEDS_A_HOST =
  /(?:^|[;&|(]\s*)(?:sudo|docker|docker-compose|podman|kubectl|minikube|systemctl|ssh|helm (?:install|upgrade)|terraform (?:plan|apply))(?:\s|$)/;
const ON_ITS_AUTHORS_MACHINE = /(?:^|[\s"'=])(?:\/Users\/|\/Volumes\/|\/home\/(?!agent\b)|[A-Z]:\\)/;
const PLACEHOLDER = /<[a-z][\w -]*>|\s\.\.\.(?:\s|$)|…/i;
// These words may surround a command in backticks. Others, such as "returns nothing", may invert its exit status.
const HARMLESS_WORDS =
  /\b(?:run|runs|then|and|both|all|tests?|should|must|still|is|are|stays|pass(?:es)?|succeeds?|successfully|green|clean(?:ly)?|exits?(?: with)?(?: code)? (?:0|zero)|with(?:out| no) errors)\b/gi;

function unquoted(command: string): string {
  return command.replace(/"[^"]*"|'[^']*'/g, '""');
}

function canRun(command: string): boolean {
  const cannotPass = [NEVER_ENDS, NEEDS_A_SERVER, ON_ITS_AUTHORS_MACHINE].some((sign) => sign.test(command));
  return command !== "" && !cannotPass && ![NEEDS_A_HOST, PLACEHOLDER].some((sign) => sign.test(unquoted(command)));
}

function startsWithProgram(command: string): boolean {
  const program = command.replace(/^\(?(?:[A-Z_][A-Z0-9_]*=\S* +)*/, "").split(/\s/, 1)[0] ?? "";
  return PROGRAMS.has(program) || /^(?:\.\/|(?:vendor\/|node_modules\/\.)?bin\/|scripts\/)\S/.test(program);
}

function readsAsProse(text: string): boolean {
  return PROSE.test(unquoted(text)) || /\w\.$|\s\([a-z]+ [^)]*\)$/i.test(text);
}

/** The commands in a value that may as well be prose. */
export function commandsIn(value: string): string[] {
  const text = value.trim();
  if (text.length > 4000) return [];
  if (!text.includes("`")) return startsWithProgram(text) && canRun(text) && !readsAsProse(text) ? [text] : [];
  const rest = text.replace(/`[^`]+`/g, " ").replace(HARMLESS_WORDS, "");
  if (/[\p{L}\p{N}]/u.test(rest)) return [];
  const spans = [...text.matchAll(/`([^`]+)`/g)].map(([, span = ""]) => span.trim().replace(/^\$ /, ""));
  const isCommand = (span: string) => startsWithProgram(span) || /^[a-z][\w./-]* (?:\S+ )*--?[a-z]/.test(span);
  return spans.every((span) => isCommand(span) && canRun(span)) ? spans : [];
}

/** The commands in a field that is named as one, such as `testCommand`: any program will do. */
export function declaredCommands(value: string): string[] {
  const text = value.trim();
  if (text.startsWith("`")) return commandsIn(text);
  if (!canRun(text) || /^(?:manual|none|n\/a|tbd|todo|-)(?:[\s:]|$)/i.test(text)) return [];
  return startsWithProgram(text) || (/^[a-z.]/.test(text) && !readsAsProse(text)) ? [text] : [];
}

/** A fenced block as one command that fails when any of its lines does. */
export function scriptIn(language: string, block: string[]): string[] {
  if (!/^(?:sh|bash|shell|zsh|console|)$/i.test(language)) return [];
  const all = block
    .join("\n")
    .replace(/\\\n\s*/g, "")
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line !== "" && !line.startsWith("#"));
  const prompted = all.filter((line) => line.startsWith("$ ")).map((line) => line.slice(2));
  const lines = prompted.length > 0 ? prompted : all;
  if (lines.length === 0 || !lines.every(canRun) || lines.some((line) => /<<|(?<!&)&$/.test(line))) return [];
  if (language === "" && !lines.every(startsWithProgram)) return [];
  const isSimple = lines.every((line) => !/[#;]|\|\||[|&{(]$|^(?:if|for|while|case) /.test(line));
  return [lines.length === 1 || isSimple ? lines.join(" && ") : ["set -e", ...lines].join("\n")];
}
