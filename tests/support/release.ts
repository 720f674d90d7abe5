import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import lockfile from "proper-lockfile";
import { assetPath } from "../../src/assets.js";

/** The commit whose commands, JSON, library and stored formats users rely on. */
export const RELEASE = "196b135";
export const CHECKOUT = assetPath("");

// Without what `npm test` passes down, which would tie npm to this checkout.
const inherited = Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cache)$)/.test(name));
const run = execa({ env: Object.fromEntries(inherited), extendEnv: false });

/** The folder of the release, built from this repository's history with its own packages. It is kept between runs. */
export async function builtRelease(): Promise<string> {
  const cache = join(tmpdir(), `sandbox-release-${userInfo().uid}`);
  const folder = join(cache, RELEASE);
  mkdirSync(cache, { recursive: true, mode: 0o700 });
  // Test files run side by side, and one build is enough.
  const unlock = await lockfile.lock(cache, { stale: 60_000, retries: { retries: 600, factor: 1, minTimeout: 1_000 } });
  try {
    if (!existsSync(join(folder, "dist/cli.js"))) await build(cache, folder);
  } finally {
    await unlock();
  }
  return folder;
}

async function build(cache: string, folder: string) {
  const git = run({ cwd: CHECKOUT });
  if ((await git({ reject: false })`git cat-file -e ${`${RELEASE}^{commit}`}`).failed) {
    throw new Error(
      `This test builds the release, and this clone does not have its commit ${RELEASE}. ` +
        "If it is a shallow clone, run: git fetch --unshallow",
    );
  }
  const draft = mkdtempSync(join(cache, "draft-"));
  try {
    await git`git archive ${RELEASE}`.pipe`tar -x -C ${draft}`;
    await run({ cwd: draft })`npm ci --ignore-scripts --include=dev --prefer-offline --no-audit --no-fund`;
    await run({ cwd: draft })`node scripts/build.js --types`;
    rmSync(folder, { recursive: true, force: true });
    renameSync(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}
