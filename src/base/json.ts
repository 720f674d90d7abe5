/** Parses JSON. Returns undefined for text that is not JSON, such as a cut-off line or a warning. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}
