/** A field's name, in lower case and without separators, and its text. */
type Named = { name: string; value: string };

const NAME = /^\w[\w.:/@[\]-]{0,199}$/;
const ALIAS = /^(?:opus|opusplan|sonnet|haiku)(?:\[1m\])?$/i;
const FAMILY =
  /(?:^|[/.:])(?:claude|opus|sonnet|haiku|gpt|o\d|codex|gemini|gemma|llama|codellama|mistral|devstral|codestral|qwen|deepseek|kimi|glm|grok|minimax)(?![a-z])/i;
const SOURCE_FILE = /\.(?:php|py|rb|[jt]sx?|go|rs|java|cs|prisma|md)$/;

/**
 * The model that a task asks for. "Model: Invoice" is as likely to name a class, so `model` counts only with a
 * well-known family's name, and `agentModel` takes any other.
 */
export function modelIn(fields: Named[]): { model?: string } {
  const textOf = (wanted: string) =>
    fields.find(({ name }) => name === wanted)?.value.replace(/^[\s*`]+|[\s*`]+$/g, "") ?? "";
  const [declared, given] = [textOf("agentmodel"), textOf("model")];
  if (NAME.test(declared)) return { model: declared };
  if (ALIAS.test(given)) return { model: given.toLowerCase() };
  return NAME.test(given) && FAMILY.test(given) && !SOURCE_FILE.test(given) ? { model: given } : {};
}
