import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { SERVICES_FOLDER, type Service } from "../../../../wire/services.js";

/** Puts the files that the controller sent where the service's supervisor copies them from. Only root writes there. */
export async function writeServiceFiles({ name, files }: Service): Promise<void> {
  const folder = `${SERVICES_FOLDER}/files/${name}`;
  await rm(folder, { recursive: true, force: true });
  for (const { path, base64, executable } of files) {
    await mkdir(dirname(`${folder}/${path}`), { recursive: true });
    await writeFile(`${folder}/${path}`, Buffer.from(base64, "base64"), { mode: executable ? 0o755 : 0o644 });
  }
}
