import { X509Certificate } from "node:crypto";
import { readFile } from "node:fs/promises";
import { rootCertificates } from "node:tls";
import { messageOf, UsageError } from "../../base/errors.js";
import type { Progress } from "../../base/progress.js";

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\s]+-----END CERTIFICATE-----/g;

/** The certificates of `network.ca` and NODE_EXTRA_CA_CERTS. Nothing else in those files, such as a key, is taken. */
export async function readCas(paths: string[], env: NodeJS.ProcessEnv) {
  const cas: string[] = [];
  const notices: Progress[] = [];
  for (const path of paths) {
    try {
      const found = await certificatesIn(path);
      cas.push(...found.map((pem) => new X509Certificate(pem).toString()));
    } catch (cause) {
      throw new UsageError(`cannot use network.ca ${path}`, {
        cause,
        detail: messageOf(cause),
        remedy: "It must hold certificates in PEM form. To convert one: openssl x509 -inform der -in FILE",
      });
    }
  }
  try {
    if (env.NODE_EXTRA_CA_CERTS) cas.push(...withoutPublicRoots(await certificatesIn(env.NODE_EXTRA_CA_CERTS)));
  } catch (error) {
    // Node itself only warns of this.
    notices.push({ type: "warning", text: `NODE_EXTRA_CA_CERTS is left out: ${messageOf(error)}` });
  }
  return { cas: [...new Set(cas)], notices };
}

async function certificatesIn(path: string): Promise<string[]> {
  const found = (await readFile(path, "utf8")).replaceAll("\r", "").match(CERTIFICATE);
  if (!found) throw new Error(`there is no certificate in ${path}`);
  return found.map((pem) => `${pem}\n`);
}

/** The variable often names the system's whole bundle, and setup imports added CAs one by one. */
function withoutPublicRoots(certificates: string[]): string[] {
  const compact = (pem: string) => pem.replace(/\s/g, "");
  const known = new Set(rootCertificates.map(compact));
  return certificates.filter((pem) => !known.has(compact(pem)));
}
