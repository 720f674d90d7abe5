import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { assetPath } from "../../../src/assets.js";
import { createAuthority } from "../../../src/controller/demo/certificates.js";
import { bundle } from "../uplink.js";
import { Origin } from "../walls/origin.js";

/**
 * A server outside the cluster, which the proxy finds through the cluster's DNS. It serves a project as its uplink.
 * The names are the whole cluster's, so the test files run one at a time.
 */
export async function startHost(script: string, hosts: string[], files: Record<string, string> = {}) {
  const authority = await createAuthority("test cluster");
  const { cert, key } = await authority.issue(hosts);
  const folder = mkdtempSync(join(tmpdir(), "sandbox-host-"));
  const contents = { "main.mjs": await bundle(assetPath(script)), "cert.pem": cert, "key.pem": key, ...files };
  for (const [name, content] of Object.entries(contents)) writeFileSync(join(folder, name), content);

  const server = execa(assetPath("scripts/cluster"), ["host", folder, ...hosts], { reject: false });
  const lines = server.iterable()[Symbol.asyncIterator]();
  const [address, ready] = [await lines.next(), await lines.next()];
  if (ready.value !== "listening") throw new Error(`${script} did not start: ${(await server).stderr}`);
  return {
    address: address.value,
    ca: authority.pem,
    folder,
    read: (name: string) => readFileSync(join(folder, name), "utf8"),
    write: (name: string, content: string) => writeFileSync(join(folder, name), content),
    async remove() {
      server.kill();
      await server;
      rmSync(folder, { recursive: true });
    },
  };
}

export async function startOrigin(hosts: string[]) {
  const uplink = await startHost("tests/support/walls/origin.mjs", hosts);
  return { uplink, origin: new Origin(uplink.address, async () => uplink.read("requests.log")) };
}
