#!/usr/bin/env node
// `npx vastmap`.
import { spawn } from "node:child_process";

import { ownCommand } from "./command.js";

const command = ownCommand();
if (!command) {
  console.error(`error: this package has no vastmap command for ${process.platform} on ${process.arch}; build it with \`cargo install\``);
  process.exit(1);
}
const child = spawn(command, process.argv.slice(2), { stdio: "inherit" });
// A terminal sends Ctrl-C to the command too, which then ends tidily.
process.on("SIGINT", () => {});
process.on("SIGTERM", () => child.kill());
child.on("exit", (status) => process.exit(status ?? 1));
