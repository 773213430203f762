// Builds `dist`. It needs Rust's wasm32-unknown-unknown target, and the wasm-bindgen command of the lock file's version.

import { execSync } from "node:child_process";
import { appendFileSync, cpSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { gzipAsync } from "@gfx/zopfli";
import { build } from "esbuild";
import { split } from "./split.js";
import { sized } from "./wasm.js";

const TARGET = "wasm32-unknown-unknown";
/** The data follows the stack, and an address below 1 MiB is a byte shorter in the code. */
const STACK_BYTES = 768 * 1024;
const BUNDLING = { bundle: true, minify: true, target: "es2022" };

function run(command, env = {}) {
  return execSync(command, { env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "inherit"], encoding: "utf8" });
}

function compile() {
  const flags = `-C target-feature=+simd128 -C link-arg=--emit-relocs -C link-arg=-zstack-size=${STACK_BYTES}`;
  run(`cargo build --locked -p vastmap-web --profile web --target ${TARGET}`, { RUSTFLAGS: flags });
  const folder = JSON.parse(run("cargo metadata --no-deps --format-version 1")).target_directory;
  cpSync(`${folder}/${TARGET}/web/vastmap_web.wasm`, "src/wasm/linked.wasm");
  run("wasm-bindgen src/wasm/linked.wasm --out-dir src/wasm --out-name bindings --target web --omit-default-module-path --no-demangle");
  // We make the instances, in place of its `init`.
  appendFileSync("src/wasm/bindings.js", "export { __wbg_get_imports as importsOf };\nexport function adopt(exports) { wasm = exports; }\n");
  appendFileSync("src/wasm/bindings.d.ts", "export function importsOf(): WebAssembly.Imports;\nexport function adopt(exports: WebAssembly.Exports): void;\n");
}

function writeText(name, text) {
  writeFileSync(`src/wasm/${name}.ts`, `export default ${JSON.stringify(text)} as string;\n`);
}

async function streamsOf(code) {
  await build({ entryPoints: ["src/runtime/operands.ts"], outfile: "src/wasm/operands.js", format: "esm" });
  const { STREAMS, transpose } = await import("../src/wasm/operands.js");
  const streams = Array.from({ length: STREAMS }, () => []);
  transpose(code.length, (stream, at) => (streams[stream].push(code[at]), code[at]));
  return streams.map((stream) => Buffer.from(stream));
}

// As part of a module, it needs nothing of a bundler or a host. Packed first, it costs no more over the wire.
async function embed() {
  const { shell, code, chunks, sizes } = split(readFileSync("src/wasm/linked.wasm"), readFileSync("src/wasm/bindings_bg.wasm"));
  for (const [name, bytes] of [["base", Buffer.concat([shell, ...(await streamsOf(code))].map(sized))], ...chunks]) {
    writeText(name, Buffer.from(await gzipAsync(bytes, { numiterations: 8 })).toString("base64"));
  }
  const downloads = [...chunks.keys()].map((name) => `${name}: () => import("./${name}.js")`);
  writeFileSync("src/wasm/chunks.ts", `export const downloads = { ${downloads.join(", ")} };\nexport type ChunkName = keyof typeof downloads;\n`);
  writeFileSync("src/wasm/sizes.ts", `export const sizes = ${JSON.stringify(sizes)};\n`);
  const { outputFiles } = await build({ ...BUNDLING, entryPoints: ["src/worker/main.ts"], write: false });
  writeText("worker", outputFiles[0].text);
}

async function bundle() {
  execSync("tsc", { stdio: "inherit" });
  ["dist/wasm", "dist/worker"].forEach((folder) => rmSync(folder, { recursive: true }));
  execSync("tsc --project node", { stdio: "inherit" });
  const entryPoints = ["index", "pixi", "pixi7", "phaser"].map((name) => `src/${name}.ts`);
  // PixiJS 7 is installed here under another name, beside 8.
  const engines = { external: ["pixi.js", "phaser"], alias: { pixi7: "pixi.js" } };
  await build({ ...BUNDLING, ...engines, entryPoints, outdir: "dist", format: "esm", splitting: true, sourcemap: true, sourcesContent: false });
  for (const name of readdirSync("dist", { recursive: true }).filter((name) => /^pixi7.*\.ts$/.test(name))) {
    writeFileSync(`dist/${name}`, readFileSync(`dist/${name}`, "utf8").replaceAll('from "pixi7"', 'from "pixi.js"'));
  }
}

// zopfli's own handler would print all its source with an error.
process.removeAllListeners("uncaughtException");
["dist", "src/wasm"].forEach((folder) => rmSync(folder, { recursive: true, force: true }));
compile();
await embed();
await bundle();
for (const name of ["LICENSE-APACHE", "LICENSE-MIT"]) {
  cpSync(`../../${name}`, `dist/${name}`);
}
