import * as z from "zod";
import { fenceFor } from "../../../base/format.js";

// Jira's texts are trees in the Atlassian Document Format.

const attributesSchema = z.record(z.string(), z.unknown()).default({});
const nodeSchema = z.object({
  type: z.string(),
  text: z.string().default(""),
  attrs: attributesSchema,
  marks: z.array(z.object({ type: z.string(), attrs: attributesSchema })).default([]),
  get content() {
    return z.array(nodeSchema).optional();
  },
});
type Node = z.infer<typeof nodeSchema>;

/** Reads a document as Markdown, in which Verify commands and dependencies are found as in any other. */
export const markdownSchema = nodeSchema.nullish().transform((document) => (document ? markdownOf(document) : ""));

/** A document of plain text, in which nothing is a mention, a link or a macro. A text node may not be empty. */
export function plainDocument(text: string) {
  const content = text
    .split("\n")
    .flatMap((line) => [{ type: "hardBreak" }, ...(line ? [{ type: "text", text: line }] : [])])
    .slice(1);
  return { type: "doc", version: 1, content: [{ type: "paragraph", content }] };
}

function markdownOf(node: Node): string {
  const { type, attrs, content = [] } = node;
  const parts = content.map(markdownOf);
  switch (type) {
    case "text":
      return marked(node);
    case "hardBreak":
      return "\n";
    case "paragraph":
    case "decisionItem":
      return parts.join("");
    case "heading":
      return `${"#".repeat(Math.min(Number(attrs.level) || 1, 6))} ${parts.join("")}`;
    case "codeBlock": {
      const fence = fenceFor(parts.join(""));
      return `${fence}${attrs.language ?? ""}\n${parts.join("")}\n${fence}`;
    }
    case "taskItem":
      return `[${attrs.state === "DONE" ? "x" : " "}] ${parts.join("")}`;
    case "bulletList":
    case "taskList":
    case "decisionList":
      return parts.map((item) => listItem("- ", item)).join("\n");
    case "orderedList":
      return parts.map((item, index) => listItem(`${index + Number(attrs.order ?? 1)}. `, item)).join("\n");
    case "listItem":
    case "table":
      return parts.join("\n");
    case "tableRow":
      return `| ${parts.map((cell) => cell.replaceAll("\n", " ")).join(" | ")} |`;
    case "blockquote":
      return parts.join("\n\n").replace(/^/gm, "> ");
    case "rule":
      return "---";
    case "date":
      // Unlike toISOString, this does not throw for a time out of range, which any commenter can send.
      return new Date(Number(attrs.timestamp) || 0).toJSON()?.slice(0, 10) ?? "";
    case "media":
    case "mediaInline":
      return `(an attachment that is left out${attrs.alt ? `: ${attrs.alt}` : ""})`;
    default: {
      // Mentions, emoji, statuses, cards and panels, and whatever Jira adds later, keep their words.
      const own = attrs.text ?? attrs.url ?? attrs.shortName ?? attrs.title ?? "";
      return [String(own), ...parts].filter(Boolean).join("\n\n");
    }
  }
}

function marked({ text, marks }: Node): string {
  const find = (wanted: string) => marks.find(({ type }) => type === wanted);
  const ticks = fenceFor(text, 1);
  const pad = ticks.length > 1 ? " " : "";
  const shown = find("code") ? `${ticks}${pad}${text}${pad}${ticks}` : find("strike") ? `~~${text}~~` : text;
  const address = find("link")?.attrs.href;
  return address && address !== text ? `[${shown}](${address})` : shown;
}

function listItem(bullet: string, text: string): string {
  return bullet + text.replaceAll("\n", `\n${" ".repeat(bullet.length)}`);
}
