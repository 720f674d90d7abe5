export function table(heads: string[], rows: string[][]): string {
  const line = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [heads, heads.map(() => "---"), ...rows].map(line).join("\n");
}

/** Gives a line of `--help` its capital and its full stop, and keeps Markdown from reading `<` as a tag. */
export function sentence(text: string): string {
  const line = text.replaceAll(/\s+/g, " ").replaceAll("<", "&lt;").trim();
  return `${line.charAt(0).toUpperCase()}${line.slice(1)}${/[.!?]$/.test(line) ? "" : "."}`;
}
