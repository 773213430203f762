// Starts a Rust game, and posts its canvas every second.

import { post } from "./probes.js";
import start from "/game.js";

// winit leaves `main` by throwing.
start().catch((error) => error.message.includes("control flow") || post({ error: String(error.stack) }));
setInterval(() => post({ picture: document.querySelector("canvas")?.toDataURL() }), 1000);
