// Loaded before Yarn, which has its scripts call node by this path, and not through PATH.
"use strict";
process.execPath = require("node:path").join(__dirname, "bin", "node");
