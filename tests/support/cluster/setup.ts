// Gives each test file a namespace of its own. Every project of that file then has its sandboxes there.
import { afterAll } from "vitest";
import { Namespace } from "./namespace.js";

const namespace = await Namespace.create();
Object.assign(process.env, { TEST_NAMESPACE: namespace.name, TEST_KUBECONFIG: namespace.kubeconfig });
afterAll(() => namespace.remove());
