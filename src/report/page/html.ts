import { clip } from "../../base/format.js";
import { harmless } from "../../base/harmless.js";
import { MARKS, type Mood } from "../forms/wording.js";

/** Markup that `h` has made. A plain string is always text, so nothing that an agent wrote can become an element. */
export class Html {
  constructor(readonly markup: string) {}
}

export type Content = Html | string | false | null | undefined | Content[];
type Attributes = Record<string, string | number | undefined>;

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

export function markupOf(content: Content): string {
  if (content instanceof Html) return content.markup;
  if (Array.isArray(content)) return content.map(markupOf).join("");
  return harmless(content || "").replace(/[&<>"]/g, (character) => ENTITIES[character] ?? "");
}

/** An element, from a name with its classes such as `p.faint`, and attributes if they come first. */
export function h(selector: string, first?: Attributes | Content, ...rest: Content[]): Html {
  const [tag, ...classes] = selector.split(".");
  const [attributes, content] = isAttributes(first) ? [first, rest] : [{}, [first, rest]];
  const written = Object.entries({ class: classes.join(" ") || undefined, ...attributes })
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => ` ${name}="${markupOf(`${value}`)}"`);
  return new Html(`<${tag}${written.join("")}>${markupOf(content)}</${tag}>`);
}

function isAttributes(value: Attributes | Content): value is Attributes {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Html);
}

/** Puts each part in place of the comment that names it. */
export function fill(shell: string, parts: Record<string, Content>): string {
  return shell.replace(/<!-- (\w+) -->/g, (_, name: string) => markupOf(parts[name]));
}

export function bytesOf(content: Content): number {
  return Buffer.byteLength(markupOf(content));
}

/** A text as markup of about so many bytes, whatever escaping makes of it. */
export function fitted(text: string, bytes: number, render: (text: string) => Html): Html {
  let length = Math.floor(Math.min(text.length, bytes));
  for (;;) {
    const html = render(clip(text, length));
    const over = bytesOf(html) / (bytes + 100);
    if (over <= 1 || length <= 1) return html;
    length = Math.max(1, Math.floor((length / over) * 0.95));
  }
}

/** The first of these that fit into so many bytes, and a line for the rest. */
export function within<T>(items: T[], bytes: number, render: (item: T) => Content, command: string): Content {
  const shown: Content[] = [];
  let left = bytes;
  for (const item of items) {
    if (left <= 0) break;
    const content = render(item);
    left -= bytesOf(content);
    shown.push(content);
  }
  const rest = items.length - shown.length;
  return [shown, rest > 0 && h("div.item", action(`${rest} more`, command))];
}

export function marked(mood: Mood, ...content: Content[]): Html {
  return h("span.lead", h(`span.mark.${mood}`, MARKS[mood]), h("span", content));
}

export function action(label: string, command: string): Html {
  return h("p.action", h("span.faint", label), h("code.command", command));
}

/** A row that opens, if it has anything inside. */
export function fold(label: Content, facts: Content, inside?: Content): Html {
  const row = [h("span.label", label), facts && h("span.facts", facts)];
  return inside ? h("details", h("summary", row), inside) : h("div.row", row);
}
