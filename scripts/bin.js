#!/usr/bin/env node
// The installed command. It loads the program only after the check, since an old Node cannot even parse the program.
import "./check-node.js";

import(new URL("launch.js", import.meta.url).href);
