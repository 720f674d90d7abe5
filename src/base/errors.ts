type ErrorDetails = {
  /** What the failing program itself said. */
  detail?: string;
  /** What to do next. */
  remedy?: string;
  cause?: unknown;
};

/** A failure that we can explain: what happened, why, and what to do. */
export class SandboxError extends Error {
  override readonly name: string = "SandboxError";
  readonly detail: string | undefined;
  readonly remedy: string | undefined;

  constructor(message: string, { detail, remedy, cause }: ErrorDetails = {}) {
    super(message, { cause });
    this.detail = detail;
    this.remedy = remedy;
  }
}

/** A mistake in the usage, config or backlog, which the user has to correct. The CLI exits with status 2. */
export class UsageError extends SandboxError {
  override readonly name = "UsageError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The message of a failure, followed by its detail and remedy if it has them. */
export function explain(error: unknown): string {
  if (!(error instanceof SandboxError)) return messageOf(error);
  return [error.message, error.detail, error.remedy].filter(Boolean).join("\n");
}

/** Whether this is a system error with one of these codes, such as ENOENT. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && "code" in error && typeof error.code === "string" && codes.includes(error.code);
}

/** The result of a read, or undefined where there is no such file. */
export async function ifPresent<T>(read: Promise<T>): Promise<T | undefined> {
  try {
    return await read;
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR")) return undefined;
    throw error;
  }
}
