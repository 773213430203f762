// Takes the chunks out of the WebAssembly. src/runtime/splice.ts puts them back.
//
// Every function keeps its number and every piece of data its address, so nothing is linked again: a chunk's functions are left as
// traps, and its data as zeros. The memory and the tables become imports, which the next instance takes over.

import { NEVER, divide } from "./reach.js";
import { Module, SECTIONS, leb, listed, sized } from "./wasm.js";

/** No locals, `unreachable`, `end`. */
const TRAP = Buffer.of(0, 0, 0x0b);
const [TABLE, MEMORY, FUNCREF, EXTERNREF] = [1, 2, 0x70, 0x6f];

const pieces = (entries) => listed(entries.map(([key, bytes]) => Buffer.concat([leb(key), sized(bytes)])));

function leastSize(reader) {
  const [hasMost, least] = [reader.byte(), reader.number()];
  if (hasMost) {
    reader.number();
  }
  return least;
}

function sizesOf(module) {
  const [tables, memories] = [SECTIONS.table, SECTIONS.memory].map((id) => module.section(id));
  const [functions, objects] = tables.list(() => tables.byte() && leastSize(tables));
  const [memory] = memories.list(() => leastSize(memories));
  return { functions, objects, memory };
}

function importsWithState(module, sizes) {
  const state = (name, ...type) => Buffer.concat([sized(Buffer.from("state")), sized(Buffer.from(name)), Buffer.of(...type, 0), leb(sizes[name])]);
  const added = [state("functions", TABLE, FUNCREF), state("objects", TABLE, EXTERNREF), state("memory", MEMORY)];
  const own = module.section(SECTIONS.import);
  return Buffer.concat([leb(own.number() + added.length), own.content.subarray(own.at), ...added]);
}

/** The linker lets equal constants overlap, so the base's are written back. */
function dataWithout(module, taken, kept) {
  const segments = module.segments();
  const memory = Buffer.alloc(Math.max(...segments.map(({ address, bytes }) => address + bytes.length)));
  segments.forEach(({ address, bytes }) => bytes.copy(memory, address));
  taken.forEach(({ address, size }) => memory.fill(0, address, address + size));
  kept.forEach(({ address, size, bytes }) => bytes.copy(memory, address, 0, size));
  const start = Math.min(...segments.map(({ address }) => address));
  return listed([Buffer.concat([Buffer.of(0, 0x41), leb(start, true), Buffer.of(0x0b), sized(memory.subarray(start))])]);
}

/** `linked` has the relocations, and `bound` is what wasm-bindgen has made of it. Functions are known in both by their names. */
export function split(linked, bound) {
  const { base, chunks } = divide(new Module(linked));
  const module = new Module(bound);
  const [names, bodies, sizes] = [module.names(), module.bodies(), sizesOf(module)];
  const [isData, isFunction] = [(node) => node.address !== undefined, (node) => node.address === undefined];
  const inBase = new Set([...base.keys()].filter(isFunction).flatMap((node) => node.aliases));
  const taken = new Set();
  const files = [...chunks].map(([chunk, nodes]) => {
    const own = new Set(nodes.filter(isFunction).flatMap((node) => node.aliases));
    const indices = [...names.keys()].filter((index) => own.has(names[index]) && !inBase.has(names[index]));
    indices.forEach((index) => taken.add(index));
    const data = nodes.filter(isData).sort((a, b) => a.address - b.address);
    const parts = [indices.map((index) => [index, bodies[index].bytes]), data.map(({ address, size, bytes }) => [address, bytes.subarray(0, size)])];
    return [chunk, Buffer.concat(parts.map(pieces))];
  });
  const code = listed(bodies.map(({ bytes }, index) => sized(taken.has(index) ? TRAP : bytes)));
  const shell = module.write({
    [SECTIONS.import]: importsWithState(module, sizes),
    [SECTIONS.table]: null,
    [SECTIONS.memory]: null,
    [SECTIONS.dataCount]: null,
    [SECTIONS.code]: Buffer.of(),
    [SECTIONS.data]: dataWithout(module, [...chunks.values()].flat().filter(isData), [...base.keys()].filter(isData)),
  });
  return { shell, code, chunks: new Map(files.filter(([chunk]) => chunk !== NEVER)), sizes };
}
