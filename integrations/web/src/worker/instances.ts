// The library's own code in a worker: an instance for each chunk, which calls nothing outside itself.
import { type State, newState, writeData } from "../runtime/state.js";

interface Exports {
  answer(address: number, length: number): [address: number, length: number];
  __wbindgen_malloc(length: number, alignment: number): number;
  __wbindgen_free(address: number, length: number, alignment: number): void;
}

const instances = new Map<string, { exports: Exports; state: State }>();

function unreachable(): never {
  throw new Error("a worker's instance has no imports");
}

/** @internal */
export async function install(chunk: string, code: Uint8Array<ArrayBuffer>, data: Map<number, Uint8Array>): Promise<void> {
  const state = newState();
  const stubs = new Proxy({}, { get: () => unreachable });
  const { instance } = await WebAssembly.instantiate(code, new Proxy({}, { get: (_, module) => (module === "state" ? state : stubs) }));
  writeData(state, data);
  instances.set(chunk, { exports: instance.exports as unknown as Exports, state });
}

/** @internal It is `answer` of bindings/host.rs. */
export function run(chunk: string, message: Uint8Array): Uint8Array | undefined {
  const instance = instances.get(chunk);
  if (!instance) {
    return undefined;
  }
  // One that has panicked is not used again.
  instances.delete(chunk);
  const { exports, state } = instance;
  const ending = [...new TextEncoder().encode(chunk), chunk.length];
  const start = exports.__wbindgen_malloc(message.length + ending.length, 1) >>> 0;
  new Uint8Array(state.memory.buffer).set(message, start);
  new Uint8Array(state.memory.buffer).set(ending, start + message.length);
  const [address, length] = exports.answer(start, message.length + ending.length);
  const reply = new Uint8Array(state.memory.buffer, address >>> 0, length).slice();
  exports.__wbindgen_free(address, length, 1);
  instances.set(chunk, instance);
  return length > 0 ? reply : undefined;
}
