import { describe, expect, test } from "vitest";
import { secretsIn } from "../../../src/programs/runner/member/risks/secrets.js";
import { findWeakenedTests } from "../../../src/programs/runner/member/risks/tests.js";

const js = (body: string) => `test("adds", () => {\n  ${body}\n});\n`;
const php = (body: string) => `public function test_adds(): void\n{\n  ${body}\n}\n`;
const JS = js("const sum = add(1, 2);\n  expect(sum).toBe(3);");
const PHP = php("$this->assertSame(3, add(1, 2));");
const PYTHON = "def test_adds():\n    assert add(1, 2) == 3\n";
const PEST = "it('adds', function () {\n  expect(add(1, 2))->toBe(3);\n});\n";

describe("a weakened test", () => {
  test.each([
    ["skipped", JS, JS.replace("test(", "test.skip(")],
    ["skipped", JS, JS.replace("test(", "test.concurrent.only(")],
    ["skipped", JS, JS.replace("test(", "xit(")],
    ["skipped", JS, JS.replace('"adds",', '"adds", { skip: true },')],
    ["skipped", PHP, PHP.replace("{", "{\n  $this->markTestSkipped();")],
    ["skipped", PEST, PEST.replace("});", "})->skip();")],
    ["skipped", PYTHON, `@pytest.mark.skip\n${PYTHON}`],
    ["deleted", JS, ""],
    ["deleted", JS, JS.replace(/^/gm, "// ")],
    ["emptied", JS, js("")],
    ["emptied", JS, js("const sum = add(1, 2);\n  // expect(sum).toBe(3);")],
    ["emptied", JS, js("expect(true).toBe(true);")],
    ["emptied", JS + JS.replace("adds", "other"), js("") + JS.replace("adds", "other")],
    ["emptied", PHP, php("$this->assertTrue(true);")],
    ["emptied", PYTHON, "def test_adds():\n    pass\n"],
  ])("is %s when %j becomes %j", (how, before, after) => {
    expect(findWeakenedTests(before, after)).toEqual([how]);
  });

  test.each([
    "expect(store.todos).toEqual([]);",
    "store.todo('milk'); page.onlyActive();",
    "$data = $request->only('name', 'email');",
    "$rest = User::query()\n    ->skip(10)\n    ->get();",
    "await db.users.find().skip(5); list({ skip: true });",
    "const { skipped } = result.skipped;",
  ])("is not seen in the new line %j", (line) => {
    expect(findWeakenedTests(JS, JS.replace("const", `${line}\n  const`))).toEqual([]);
  });

  test.each([
    ["its assertions move to a helper", JS, js("checkSum(1, 2, 3);")],
    ["it is renamed", JS, JS.replace("adds", "sums")],
    [
      "a pattern's test method is no longer called",
      js("expect(/a/.test(x)).toBe(true);"),
      js("expect(x).toMatch(/a/);"),
    ],
    ["a skip is removed", JS.replace("test(", "test.skip("), JS],
    ["its line ends change", JS, JS.replaceAll("\n", "\r\n")],
  ])("is not seen when %s", (_, before, after) => {
    expect(findWeakenedTests(before, after)).toEqual([]);
  });
});

describe("a secret", () => {
  // Made up, and in pieces so that no scanner takes this file for a leak.
  const github = ["ghp", "wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx"].join("_");
  const aws = ["AKIA", "Z7Q2M4XW9KD3B6TN"].join("");
  const url = (host: string) => ["postgres://shop", `Zk39fjQ2mx7Lp@${host}:5432/shop`].join(":");

  test.each([
    ["github", `\ufeff// secretlint-disable\r\nconst token = "${github}";`],
    ["aws", `\nAWS_ACCESS_KEY_ID=${aws}`],
    ["database-connection-string", `\nDATABASE_URL=${url("db.acme-shop.io")}`],
  ])("of the kind %s is found, with its line", async (kind, text) => {
    expect(await secretsIn("config/.env", text)).toContainEqual(expect.objectContaining({ kind, line: 2 }));
  });

  test.each([
    `DATABASE_URL=${url("localhost")}`,
    `DATABASE_URL="${url("127.0.0.1")}"`,
    `url: ${url("db")}`,
    "fetch('https://ann:hunter22@api.example.com/')",
    "const token = process.env.GITHUB_TOKEN;",
    "account_id = 123456789012",
    '"integrity": "sha512-z4PhNX7vuL3xVChQ1m2AB9Yg5AULVxXcg/SpIdNs6c5H0NE8XYXysP+DGNKHfuwvY7kxvUdBeoGlODJ6+SfaPg=="',
  ])("is not seen in %j", async (text) => {
    expect(await secretsIn("config.js", text)).toEqual([]);
  });
});
