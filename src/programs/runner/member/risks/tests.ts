// Recognises weakened tests by common patterns of names and calls, in several languages.

export const TEST_FILE = /(^|\/)(tests?|specs?|__tests__|e2e)\/|[._-](test|spec)\.\w+$|(^|\/)test_[^/]*$|Test\.\w+$/;

/** A method of the same name, as in `pattern.test(text)`, starts no test. */
const CASE =
  /(?:(?<![\w.$>])|\bt\.)(?:[xf]?it|x?test)(?:\.\w+)*\s*\(|\b(?:function|def) test|\bfunc Test|@[Tt]est\b|#\[[Tt]est\]/;

const SKIPS = [
  /(?<![\w.$>])(?:it|test|describe|suite|context|specify|bench|t|ctx|this)(?:\.\w+)*\.(?:skip|skipIf|only|todo|fixme)\b\s*[(.`]/,
  /(?<![\w.$>])(?:xit|xtest|xdescribe|fit|fdescribe)\s*\(\s*["'`]/,
  /["'`],\s*\{[^{}]*\b(?:skip|todo|only):\s*(?:true|["'])[^{}]*\},\s*(?:async\b|function\b|\(|\w+\s*=>)/,
  // Pest chains these to the end of a test. A query's `skip(10)` and a request's `only('name')` are something else.
  /(?:^\}\)|^(?:it|test)\(.*\))\s*->(?:skip\w*|todo|only)\(/,
  /\bmarkTest(?:Skipped|Incomplete)\b|@(?:Disabled|Ignore)\b|#\[ignore\b|\b[tb]\.Skip(?:f|Now)?\(/,
  /\b(?:pytest(?:\.mark)?|unittest)\.(?:skip|xfail)|\bself\.skipTest\(/,
].map((pattern) => new RegExp(pattern, "gm"));

const ASSERTION =
  /\b(?:expect|assert|should)|\bt\.(?:Error|Fatal|is|ok|not|true|false|throws|\w*[eE]qual)|\brequire\.[A-Z]/;
const EMPTY_ASSERTION =
  /\bexpect\((true|1)\)(?:\.|->)to\w+\(\1?\)|\bassert(?:\.ok|True)?\((?:true|True|1)\)|\bassert (?:True|1)$/gm;
const COMMENT = /^[ \t]*(?:\/\/|#(?!\[)).*$|^[ \t]*\/\*(?!\*)[\s\S]*?\*\//gm;

/** How a test file's new text is weaker than its old one. */
export function findWeakenedTests(oldText: string, newText: string): ("skipped" | "deleted" | "emptied")[] {
  const [before = "", after = ""] = [oldText, newText].map((text) => text.replace(COMMENT, ""));
  const [oldCases, newCases] = [casesIn(before), casesIn(after)];
  const isEmptied = oldCases.some(({ name, body }) => {
    const namesakes = newCases.filter((other) => other.name === name);
    return asserts(body) && namesakes.length > 0 && namesakes.every((now) => hasLostAssertions(body, now.body));
  });
  return [
    ...(skipsIn(after) > skipsIn(before) ? (["skipped"] as const) : []),
    ...(newCases.length < oldCases.length ? (["deleted"] as const) : []),
    ...(isEmptied ? (["emptied"] as const) : []),
  ];
}

function skipsIn(text: string): number {
  return SKIPS.reduce((sum, pattern) => sum + (text.match(pattern)?.length ?? 0), 0);
}

/** Each test's name, and the text from there to the next test. */
function casesIn(text: string): { name: string; body: string }[] {
  const starts = [...text.matchAll(new RegExp(CASE, "g"))];
  return starts.map(({ index, 0: opening }, position) => {
    const rest = text.slice(index + opening.length, starts[position + 1]?.index);
    const name = /^\s*(["'`]).*?\1|^[^(]*/.exec(rest)?.[0] ?? "";
    return { name: name.trim(), body: rest.slice(name.length) };
  });
}

function asserts(body: string): boolean {
  return ASSERTION.test(body.replace(EMPTY_ASSERTION, ""));
}

/** A test that calls something new may have handed its assertions to a helper. */
function hasLostAssertions(before: string, after: string): boolean {
  const calls = (body: string) => body.replace(EMPTY_ASSERTION, "").match(/\b\w+\(/g) ?? [];
  const known = new Set(calls(before));
  return !asserts(after) && calls(after).every((call) => known.has(call));
}
