/** The numbers in "#12", "owner/name#12" and the URLs of issues, as far as they are this repository's. */
export function numbersIn(text: string, repository: string): string[] {
  const references = text.matchAll(
    /(?:(?<![\w.-])(?:https?:\/\/[^/\s]+\/)?([\w.-]+(?:\/[\w.-]+){1,20}?)(?:#|(?:\/-)?\/(?:issues|work_items|pull)\/)|(?<!\w)#)(\d{1,9})\b/g,
  );
  // A URL may have the server's own path before the repository's.
  const isOurs = (where: string, isUrl: boolean) =>
    where === repository.toLowerCase() || (isUrl && where.endsWith(`/${repository.toLowerCase()}`));
  return [...references]
    .filter(([whole, where = repository]) => isOurs(where.toLowerCase(), whole.startsWith("http")))
    .map(([, , number]) => String(Number(number)));
}

/** The keys such as "ENG-12", as far as they are this project's. */
export function keysIn(text: string, project: string): string[] {
  return [...text.matchAll(/(?<![\w-])([A-Z][A-Z0-9_]*|\d[A-Z0-9]*)-(\d{1,9})\b/gi)]
    .filter(([, prefix = ""]) => prefix.toUpperCase() === project)
    .map(([, , number]) => `${project}-${Number(number)}`);
}

/** Orders ids by the number at their end. */
export function byNumber(a: { id: string }, b: { id: string }): number {
  return numberOf(a.id) - numberOf(b.id);
}

export function numberOf(id: string): number {
  return Number(/\d+$/.exec(id)?.[0]);
}
