import * as z from "zod";

/** `headers` hold a placeholder, and `renew` says what to do about a refusal. */
export const credentialTestSchema = z.object({
  variable: z.string(),
  url: z.url(),
  /** The variable or the setting with which the user can change the URL. */
  urlFrom: z.string().optional(),
  headers: z.array(z.string()),
  /** Whether the URL is fetched, and not sent an empty request. */
  isGet: z.boolean().optional(),
  /** The status with which this API refuses a key, if it is not 401. */
  refusedWith: z.number().optional(),
  renew: z.string(),
  /** The name of a provider's `programTest`, or "no-credential" to test only the connection. */
  by: z.string().optional(),
});
export type CredentialTest = z.infer<typeof credentialTestSchema>;

export const testOutputSchema = z.object({ code: z.number(), stdout: z.string(), stderr: z.string() });
export type TestOutput = z.infer<typeof testOutputSchema>;
