import { dockerProbe } from "./docker-probe.js";

/**
 * The tests in tests/e2e/engine-suite drive the built CLI, and reach behind it only through this probe. An engine passes
 * the suite with a probe of its own that has the same functions.
 */
export const probe = dockerProbe;
