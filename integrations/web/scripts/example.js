// Serves the example page, with the picture that is named, or else the demo's world.

import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { createServer } from "vite";

const MAPS = "example/public";

function vastmap(words, env = {}) {
  const command = ["run", "--release", "--manifest-path=../../Cargo.toml", "--no-default-features", "--features=cli", "--"];
  execFileSync("cargo", [...command, ...words], { stdio: "inherit", env: { ...process.env, ...env } });
}

const picture = process.argv[2];
if (picture) {
  vastmap(["slice", resolve(process.env.INIT_CWD ?? "", picture), "-o", `${MAPS}/world`]);
} else if (!existsSync(`${MAPS}/world`)) {
  vastmap(["demo", "--screenshot", `${MAPS}/demo.png`], { VASTMAP_CACHE: MAPS });
  vastmap(["slice", `${MAPS}/demo-1`, "-o", `${MAPS}/world`]);
}
const server = await createServer({ root: "example", appType: "mpa" });
await server.listen();
server.printUrls();
