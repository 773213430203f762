// Builds `dist`. It needs Rust's wasm32-unknown-unknown target, and the wasm-bindgen command of the lock file's version.

import { execSync } from "node:child_process";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";

const TARGET = "wasm32-unknown-unknown";

function run(command, env = {}) {
  return execSync(command, { env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "inherit"], encoding: "utf8" });
}

function compile() {
  run(`cargo build --locked -p vastmap-web --profile web --target ${TARGET}`, { RUSTFLAGS: "-C target-feature=+simd128" });
  const folder = JSON.parse(run("cargo metadata --no-deps --format-version 1")).target_directory;
  cpSync(`${folder}/${TARGET}/web/vastmap_web.wasm`, "src/wasm/compiled.wasm");
  run("wasm-bindgen src/wasm/compiled.wasm --out-dir src/wasm --out-name bindings --target web --omit-default-module-path --remove-name-section");
}

// As part of a module, it needs nothing of a bundler or a host. Packed first, it costs no more over the wire.
function embed() {
  const packed = gzipSync(readFileSync("src/wasm/bindings_bg.wasm"), { level: 9 });
  writeFileSync("src/wasm/code.js", `export default "${packed.toString("base64")}";\n`);
  writeFileSync("src/wasm/code.d.ts", "declare const base64: string;\nexport default base64;\n");
}

rmSync("dist", { recursive: true, force: true });
compile();
embed();
execSync("tsc", { stdio: "inherit" });
for (const name of ["bindings.js", "code.js"]) {
  cpSync(`src/wasm/${name}`, `dist/wasm/${name}`);
}
for (const name of ["LICENSE-APACHE", "LICENSE-MIT"]) {
  cpSync(`../../${name}`, `dist/${name}`);
}
