import { failure } from "./values.js";
import instantiate from "./wasm/bindings.js";
import code from "./wasm/code.js";

let starting: Promise<WebAssembly.Memory> | undefined;

async function unpack(): Promise<ArrayBuffer> {
  const packed = Uint8Array.from(atob(code), (character) => character.charCodeAt(0));
  return new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}

/** Compiles the WebAssembly, once. */
export function start(): Promise<WebAssembly.Memory> {
  starting ??= instantiate({ module_or_path: unpack() }).then((exports) => exports.memory);
  return starting;
}

/** Something in the WebAssembly's memory. */
export class Handle<Raw extends { free(): void }> {
  #raw: Raw | undefined;
  readonly #name: string;

  constructor(raw: Raw, name: string) {
    this.#raw = raw;
    this.#name = name;
  }

  get raw(): Raw {
    if (!this.#raw) {
      throw failure("usage", `the ${this.#name} has been destroyed; make a new one`);
    }
    return this.#raw;
  }

  get isFreed(): boolean {
    return !this.#raw;
  }

  free(): void {
    this.#raw?.free();
    this.#raw = undefined;
  }
}
