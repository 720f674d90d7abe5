// The commands that need no existing sandbox.

export { audit, writeFindings } from "../audit.js";
export { listTasks } from "../backlog.js";
export { writeCompose } from "../compose/write.js";
export { prepareDemo, runDemo } from "../demo/demo.js";
export { examine as doctor } from "../doctor.js";
export { type Drafted, draftBacklog } from "../draft/index.js";
export { buildImages, findImages, pushImages } from "../images.js";
export { init, PROMPT_FILE } from "../init.js";
export type { TemporaryCall } from "../temporary.js";
