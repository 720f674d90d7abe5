import { expect, test } from "vitest";
import { registriesIn } from "../../../src/engines/docker/client/build.js";
import { readBuildKitStatus, readBuildOutput } from "../../../src/engines/docker/images/build-output.js";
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

test("Podman's steps are steps too", async () => {
  expect(await read("[2/2] STEP 3/9: RUN make\n--> 5f2a\n[2/2] COMMIT sandbox-proxy\n")).toEqual([
    { type: "step", step: 3, steps: 9, text: "RUN make" },
  ]);
});

test("BuildKit's steps run side by side, yet each keeps its own lines, and the one that failed is named", async () => {
  const vertex = (digest, name, more) => ({ digest, name, started: Buffer.alloc(0), error: "", ...more });
  const started = Buffer.from("now");
  const [npm, apt] = ["[npm-base 3/3] RUN one", "[stage-1  2/11] RUN two"];
  const word = Buffer.from("grüße\n");
  const statuses = [
    { vertexes: [vertex("own", "[internal] load metadata", { started })] },
    { vertexes: [vertex("a", npm), vertex("b", apt), vertex("c", "[stage-1  3/11] COPY a b")] },
    { vertexes: [vertex("b", apt, { started }), vertex("a", npm, { started })] },
    {
      logs: [
        { vertex: "a", text: word.subarray(0, 3) },
        { vertex: "b", text: Buffer.from("\x1b[31mlast") },
      ],
    },
    { logs: [{ vertex: "a", text: word.subarray(3) }] },
    { vertexes: [vertex("a", npm, { started, error: "context canceled" }), vertex("b", apt, { started, error: "7" })] },
  ];
  const lines = [];
  for await (const line of readBuildKitStatus(
    statuses.map((one) => ({ vertexes: [], transfers: [], logs: [], ...one })),
  ))
    lines.push(line);
  expect(lines).toEqual([
    { type: "step", vertex: "b", step: 1, steps: 3, text: "RUN two" },
    { type: "step", vertex: "a", step: 2, steps: 3, text: "RUN one" },
    { type: "output", vertex: "a", text: "grüße" },
    { type: "output", vertex: "b", text: "last" },
    { type: "failure", vertex: "b" },
  ]);
});

test("a builder that cannot ask for logins gets only those of the registries that the Dockerfile names", () => {
  const dockerfile = [
    "FROM --platform=linux/amd64 node:24 AS one",
    "COPY --chown=1 --from=ghcr.io/acme/tool:1 /a /a",
    "RUN --mount=type=bind,from=registry.acme.test:5000/x,target=/x curl https://quay.io/a",
  ];
  expect(registriesIn(dockerfile.join("\n"))).toEqual(["docker.io", "ghcr.io", "registry.acme.test:5000"]);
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
