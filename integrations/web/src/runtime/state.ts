import { sizes } from "../wasm/sizes.js";

/** @internal All that an instance has between two calls. It imports this, so that one with more code can take its place. */
export interface State {
  memory: WebAssembly.Memory;
  functions: WebAssembly.Table;
  objects: WebAssembly.Table;
}

/** @internal */
export function newState(): State & WebAssembly.ModuleImports {
  return {
    memory: new WebAssembly.Memory({ initial: sizes.memory }),
    functions: new WebAssembly.Table({ element: "anyfunc", initial: sizes.functions }),
    objects: new WebAssembly.Table({ element: "externref", initial: sizes.objects }),
  };
}

/** @internal */
export function writeData({ memory }: State, data: Map<number, Uint8Array>): void {
  data.forEach((bytes, address) => new Uint8Array(memory.buffer).set(bytes, address));
}
