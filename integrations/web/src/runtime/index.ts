import { type ChunkName, addChunk, begin, isLoaded } from "./code.js";
import { cache } from "./cache.js";
import { gunzip } from "./gunzip.js";
import { Helper, tileHelper } from "./helper.js";
import { abort, request } from "./requests.js";
import { recycle } from "./spares.js";
import { set_services } from "../wasm/bindings.js";

export { isLoaded };

let starting: Promise<void> | undefined;

/** A long search must not hold up the tiles. */
const pathHelper = new Helper();

/** What bindings/host.rs calls. */
const services = {
  load: addChunk,
  hasWorker: () => !tileHelper.hasFailed,
  recycle,
  gunzip,
  fetch: request,
  abort,
  decode: (file: Uint8Array, side: number) => tileHelper.decode(file, side),
  run: (chunk: ChunkName, message: Uint8Array) => (chunk === "paths" ? pathHelper : tileHelper).run(chunk, message),
  get: (key: string) => cache.get(key),
  put: (key: string, bytes: Uint8Array) => cache.put(key, bytes),
  putNow: (key: string, bytes: Uint8Array) => cache.putNow(key, bytes),
};

/** @internal Starts the WebAssembly, once, and adds these chunks to it. */
export async function start(...chunks: ChunkName[]): Promise<void> {
  if (!starting) {
    cache.open();
    starting = begin().then(() => {
      set_services(services);
      cache.attach();
    });
  }
  await starting;
  await Promise.all(chunks.map(addChunk));
}
