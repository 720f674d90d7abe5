import { expect, test } from "vitest";
import { readBuildOutput } from "../../../src/engines/docker/images/build.js";
import { needsHostNetwork, networkFiles, proxyArgs } from "../../../src/image/network.js";

async function read(...pieces: (string | Error)[]) {
  async function* source() {
    for (const piece of pieces) {
      if (piece instanceof Error) throw piece;
      yield piece;
    }
  }
  const lines = [];
  try {
    for await (const line of readBuildOutput(source())) lines.push(line);
  } catch (error) {
    lines.push(error);
  }
  return lines;
}

test("output comes as whole lines, without escape codes, passwords or the builder's own remarks", async () => {
  const lines = await read(" ---> Running in 1f\n\x1b[91mno ", "answer\x07 from http://me:se", "cr@t@proxy:3128/\r\n");
  expect(lines).toEqual([{ type: "output", text: "no answer  from http://me:***@proxy:3128/" }]);
});

test("an installing step is named by its packages", async () => {
  const step = "Step 2/9 : RUN apt-get update && apt-get install -y -o A::B=3   git g++ && apt-get clean\n";
  expect(await read(step)).toEqual([{ type: "step", step: 2, steps: 9, text: "apt-get install git g++" }]);
});

test("a failing step's unfinished last line is kept, at a bounded length", async () => {
  const failure = new Error("failed");
  expect(await read("x".repeat(9000), "y", failure)).toEqual([{ type: "output", text: "x".repeat(4000) }, failure]);
});

test("HTTPS_PROXY alone, even without a scheme, also serves apt", () => {
  expect(proxyArgs({ cas: [], proxy: { https: "corp:8080", no: ".corp" } })).toMatchObject({
    http_proxy: "http://corp:8080",
    HTTPS_PROXY: "http://corp:8080",
    no_proxy: ".corp",
  });
  expect(proxyArgs({ cas: [], proxy: { no: ".corp" } })).toEqual({});
});

test("only a proxy or registry on loopback puts the build on the host's network", () => {
  expect(needsHostNetwork({ cas: [], proxy: { https: "localhost:3128" } })).toBe(true);
  expect(needsHostNetwork({ cas: [], npmRegistry: "http://127.0.0.1:4873" })).toBe(true);
  expect(needsHostNetwork({ cas: [], npmRegistry: "https://localhost.example", proxy: { http: "corp:80" } })).toBe(
    false,
  );
});

test("a registry's address cannot add a line to npm's settings", () => {
  const [, npmrc] = networkFiles({ cas: [], npmRegistry: "https://npm.example/\nstrict-ssl=false" });
  expect(String(npmrc.content).trimEnd().split("\n")).toHaveLength(1);
});

test("a proxy's address that is no URL is refused without being repeated", () => {
  const attempt = () => needsHostNetwork({ cas: [], proxy: { https: "http://me:se/cret@corp:80" } });
  expect(attempt).toThrow(/^the address of this machine's proxy is not a URL$/);
});
