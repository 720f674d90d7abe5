#!/usr/bin/env node
// The installed command. It loads the program only after the check, since an old Node cannot even parse the program.
import "./check-node.js";

// From version 22.8, Node can keep compiled code between runs.
process.getBuiltinModule("node:module").enableCompileCache?.();
import(new URL("main.js", import.meta.url).href);
