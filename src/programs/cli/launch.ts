import { assetPath } from "../../assets.js";
import { hasCode } from "../../base/errors.js";

// Compiling is half the time of a short command, so V8's work is kept: beside the program, as Python does, where
// only those can change it who can change the program. Node 20 offers that for scripts alone, so the build makes one.

/** The hash of that script. V8 itself checks only its length. */
declare const BUILD: string;

// An `import` of these would load every module that their getters can reach.
const fs = process.getBuiltinModule("node:fs");
const { createRequire } = process.getBuiltinModule("node:module");
const { Script } = process.getBuiltinModule("node:vm");

const FOLDER = assetPath("dist/cache");
const SCRIPT = assetPath("dist/main.cjs");
/** Each run adds the functions that it has called, since the first may have ended early. */
const LEARNING_RUNS = 3;
/** In a long run, V8 drops the code that ran only at the start. */
const SAVE_AFTER_MS = 10_000;
const WRONG_USAGE = 2;

const command = /^[a-z]{1,20}$/.exec(process.argv[2] ?? "")?.[0] ?? "other";
const file = `${FOLDER}/${command}-${BUILD}-${process.version}-${process.arch}`;

/** The cache is never worth a failure. Gives undefined where the disk refuses. */
function ifAllowed<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR", "EEXIST", "EACCES", "EPERM", "EROFS", "ENOSPC", "EDQUOT")) return undefined;
    throw error;
  }
}

function canSave(): true {
  fs.mkdirSync(FOLDER, { recursive: true });
  fs.accessSync(FOLDER, fs.constants.W_OK);
  return true;
}

/** The last byte counts the runs. V8 would not notice a torn file. */
function save(code: Buffer, runs: number): void {
  const draft = `${file}.${process.pid}`;
  ifAllowed(() => {
    fs.writeFileSync(draft, Buffer.concat([code, Buffer.of(runs)]), { flush: true });
    fs.renameSync(draft, file);
  });
  ifAllowed(() => fs.unlinkSync(draft));
}

function runScript(kept: Buffer | undefined): void {
  const script = new Script(fs.readFileSync(SCRIPT, "latin1"), { filename: SCRIPT, cachedData: kept?.subarray(0, -1) });
  const runs = script.cachedDataRejected ? 0 : (kept?.at(-1) ?? 0);
  if (runs < LEARNING_RUNS && ifAllowed(canSave)) {
    const learn = (status?: number) => {
      process.off("exit", learn);
      if (status !== WRONG_USAGE) save(script.createCachedData(), runs + 1);
    };
    process.on("exit", learn);
    setTimeout(learn, SAVE_AFTER_MS).unref();
  }
  script.runInThisContext()(createRequire(import.meta.url), import.meta.url, SCRIPT);
}

const kept = ifAllowed(() => fs.readFileSync(file));
if (kept || ifAllowed(canSave)) runScript(kept);
// With nothing kept, the same program in modules starts sooner: it compiles only those that the command needs.
else await import(new URL("main.js", import.meta.url).href);
