// biome-ignore-all lint/suspicious/noTemplateCurlyInString: These are the variables of Compose.
import { describe, expect, test } from "vitest";
import { parseEnvFile } from "../../src/config/services/env-file.js";
import { interpolate } from "../../src/config/services/interpolate.js";
import { commandSchema } from "../../src/config/services/process.js";
import { refuseSharedPorts, serviceContainer, splitReference } from "../../src/engines/services.js";

const variables = new Map([
  ["A", "a"],
  ["EMPTY", ""],
  ["DOLLAR", "$A"],
]);
const fill = (text: string) => interpolate(text, (name) => variables.get(name), "here");

describe("variables are filled in as Compose does it", () => {
  test.each([
    ["$A ${A}b $Ab.", "a ab ."],
    ["${EMPTY:-x} ${EMPTY-x} ${NONE-x} ${A:-x}", "x  x a"],
    ["${EMPTY:+x} ${EMPTY+x} ${NONE+x} ${A:+x}", " x  x"],
    ["${NONE:-${EMPTY:-$A}-b}c", "a-bc"],
    ['${NONE:-{"a":1}}', '{"a":1}'],
    ["$$A $${A} 5$ $1 $(date) $DOLLAR", "$A ${A} 5$ $1 $(date) $A"],
    ["${EMPTY?unused}${A:?unused}", "a"],
  ])("%s", (text, filled) => expect(fill(text)).toBe(filled));

  test.each([
    ["${EMPTY:?set it}", "here: the variable EMPTY needs a value: set it"],
    ["${A", "here: ${A is not a variable"],
    ["${A/a/b}", "here: ${A/a/b} is not a variable"],
  ])("%s is refused", (text, message) => expect(() => fill(text)).toThrow(message));
});

describe("an env file is read as Compose reads it", () => {
  const read = (text: string) =>
    parseEnvFile(text, ".env").map(({ name, template }) => [name, template && fill(template)]);

  test.each([
    ["X=one two # comment", "one two"],
    ["X=one#two", "one#two"],
    ["  export X = $A  ", "a"],
    ["X: one", "one"],
    ['X="$A # \\"b\\"\\n\\$A" # comment', 'a # "b"\n$A'],
    ["X='$A\\n it\\'s'", "$A\\n it's"],
    ["X='one\r\ntwo'", "one\ntwo"],
    ["X=C:\\new", "C:\\new"],
    ["X=", ""],
    ["X", undefined],
  ])("%j", (line, value) => {
    expect(read(`# A comment\r\n\r\n${line}\r\nY=next`)).toEqual([
      ["X", value],
      ["Y", "next"],
    ]);
  });

  test("a broken line is named, and its text is not shown", () => {
    expect(() => read("X=1\nmy secret")).toThrow(/^\.env:2: expected NAME=VALUE$/);
    expect(() => read('X="open\n')).toThrow(".env:1: the quotes around the value of X are not closed");
  });
});

test("a command on one line is split as a shell would split it", () => {
  expect(commandSchema.parse(`sh -c 'a "b"; c' --x="1 \\"2" ''\n a\\ b`)).toEqual([
    "sh",
    "-c",
    'a "b"; c',
    '--x=1 "2',
    "",
    "a b",
  ]);
  expect(commandSchema.safeParse("echo 'open").success).toBe(false);
});

test.each([
  ["redis", "redis", "latest"],
  ["host:5000/team/db", "host:5000/team/db", "latest"],
  ["host:5000/db:1.2-a", "host:5000/db", "1.2-a"],
  ["redis:7@sha256:ab", "redis", "sha256:ab"],
])("the image %s is pulled as one tag", (image, repository, tag) => {
  expect(splitReference(image)).toEqual({ repository, tag });
});

describe("a service's container", () => {
  const service = { name: "db", ports: [], published: [], folders: [], files: [], health: { timeout: 1000 } };
  const image = { Entrypoint: ["entry"], Cmd: ["serve"], Healthcheck: { Test: ["CMD-SHELL", "ping"] } };
  const given = (name: string, more = {}) =>
    serviceContainer({ ...service, ...more }, image, 1, {})
      .command.filter((word) => word.startsWith(`${name}=`))
      .map((word) => word.slice(name.length + 1));

  test("a command replaces the image's, and an entrypoint replaces both", () => {
    expect(given("command")).toEqual(["entry", "serve"]);
    expect(given("command", { command: ["other"] })).toEqual(["entry", "other"]);
    expect(given("command", { entrypoint: ["own"] })).toEqual(["own"]);
    expect(() => given("command", { entrypoint: [] })).toThrow("the service db has nothing to run");
  });

  test("the image's health check counts unless it is turned off", () => {
    expect(given("health")).toEqual(["/bin/sh", "-c", "ping"]);
    expect(given("health", { health: { test: ["NONE"] } })).toEqual([]);
  });

  test("where services share an address, two cannot have one port", () => {
    const db = { ...service, ports: [5432], published: [5432] };
    refuseSharedPorts([db]);
    expect(() => refuseSharedPorts([db, { ...db, name: "other", published: [5433] }])).toThrow(
      "db and other both use port 5432",
    );
  });
});
