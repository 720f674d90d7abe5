import { test } from "vitest";
import { expectDemoFrom } from "./user.js";

test("installed from a git URL, the demo ends with three checked commits", () => expectDemoFrom("a git URL"), 900_000);
