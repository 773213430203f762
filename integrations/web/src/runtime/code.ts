// The WebAssembly, which grows by the chunks that the page turns out to need.
import { failure } from "../values.js";
import packedBase from "../wasm/base.js";
import { adopt, importsOf, note_loaded } from "../wasm/bindings.js";
import { type ChunkName, downloads } from "../wasm/chunks.js";
import { gunzip } from "./gunzip.js";
import { type Base, type Chunk, parseBase, parseChunk, splice } from "./splice.js";
import { newState, writeData } from "./state.js";

export type { ChunkName };

const fetched = new Map<ChunkName, Promise<Chunk>>();
const loaded = new Map<ChunkName, Chunk>();
let state: ReturnType<typeof newState>;
let base: Base;
/** Each instance has the chunks of the last, so they are made one after the other. */
let growing: Promise<unknown> = Promise.resolve();

function unpack(base64: string): Promise<Uint8Array<ArrayBuffer>> {
  const text = atob(base64);
  const packed = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) {
    packed[index] = text.charCodeAt(index);
  }
  return gunzip(packed);
}

function refuse(error: Error): never {
  if (/content.security.policy|\bCSP\b/i.test(error.message)) {
    throw failure("refused", "the page's content security policy forbids WebAssembly; add 'wasm-unsafe-eval' to its script-src");
  }
  throw failure("unsupported", `this browser cannot run vastmap's WebAssembly (${error.message}); use a current one`);
}

async function instantiate(bytes: Uint8Array<ArrayBuffer>): Promise<WebAssembly.Exports> {
  const module = await WebAssembly.compile(bytes);
  return (await WebAssembly.instantiate(module, { ...importsOf(), state })).exports;
}

function fetchChunk(name: ChunkName): Promise<Chunk> {
  const fail = (error: Error): never => {
    fetched.delete(name);
    throw failure("unavailable", `vastmap's code for ${name} did not arrive (${error.message}); check the connection, and serve all the files of the game's build`);
  };
  const chunk = fetched.get(name) ?? downloads[name]().then((file) => unpack(file.default)).then(parseChunk, fail);
  fetched.set(name, chunk);
  return chunk;
}

/** @internal Makes the first instance. */
export async function begin(): Promise<void> {
  try {
    base = parseBase(await unpack(packedBase));
    state = newState();
    const exports = await instantiate(splice(base, [], true));
    adopt(exports);
    (exports.__wbindgen_start as () => void)();
  } catch (error) {
    refuse(error as Error);
  }
}

/** @internal */
export function isLoaded(name: ChunkName): boolean {
  return loaded.has(name);
}

/** @internal Adds a chunk to the page's own instance, once that has begun. */
export async function addChunk(name: ChunkName): Promise<void> {
  const chunk = await fetchChunk(name);
  const grow = async (): Promise<void> => {
    if (!loaded.has(name)) {
      const exports = await instantiate(splice(base, [...loaded.values(), chunk], false));
      adopt(exports);
      writeData(state, chunk.data);
      loaded.set(name, chunk);
      note_loaded(name);
    }
  };
  await (growing = growing.then(grow, grow));
}

/** @internal What a worker makes its instance for one chunk of. */
export async function codeFor(name: ChunkName): Promise<{ code: Uint8Array<ArrayBuffer>; data: Chunk["data"] }> {
  const chunk = await fetchChunk(name);
  return { code: splice(base, [chunk], true), data: chunk.data };
}
