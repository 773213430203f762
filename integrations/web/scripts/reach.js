// Finds the functions and the data that only a chunk needs, from the linker's relocations. Their format is in "Linking" of
// WebAssembly's tool conventions.

import { Reader } from "./wasm.js";

/** `Chunk::enter` of the core uses this symbol, at the place of its chunk's name. */
const MARKS = "CHUNK_MARKS";
/** Exports that the TypeScript calls only once it has their chunk. */
const CHUNKS_OF_EXPORTS = {
  canvases: /^(__wbg_)?rawcanvas_/,
  downloads: /^(__wbg_)?rawdownload_/,
  streamer: /^(__wbg_)?rawstreamer_/,
  samplers: /^rawstage_(keep|sample|region|request_region|cast)$/,
  levels: /^rawstage_(find|props_in|fade_props|remove_prop|save_props|restore_props|keep_solid|slide|sees|sight|find_path|drop_path)$/,
};

/** The chunk that is left out for good. */
export const NEVER = "panics";
/** Mangled names of `core`'s functions that never return. */
const PANICS = /4core(9panicking|6result13unwrap_failed|6option13(unwrap|expect)_failed|3str16slice_error_fail|5slice5index16slice_index_fail)/;
/** A file's name, a line and a column. */
const LOCATION_BYTES = 16;
/** The base formats a float, or an error's structure, only for a panic. Chunks have their own messages, and keep these. */
const BASE_PANICS = /4core3fmt5float|[eE]rror.*(core\.\.fmt\.\.|4core3fmt5)Debug/;

const SYMBOLS = { function: 0, data: 1, section: 3 };
const [UNDEFINED, EXPLICIT_NAME] = [0x10, 0x40];
const [SEGMENT_INFO, SYMBOL_TABLE] = [5, 8];
const TYPE_RELOCATION = 6;
const RELOCATIONS_WITH_ADDEND = [3, 4, 5, 8, 9, 11, 14, 15, 16, 17, 21, 22, 23, 25];

function readLinking(module) {
  const linking = module.custom("linking");
  linking.number();
  const parts = linking.sections();
  const [table, info] = [SYMBOL_TABLE, SEGMENT_INFO].map((wanted) => new Reader(parts.find(({ id }) => id === wanted).content));
  const symbols = table.list(() => {
    const [kind, flags] = [table.byte(), table.number()];
    if (kind === SYMBOLS.data) {
      const name = table.name();
      return flags & UNDEFINED ? {} : { name, segment: table.number(), start: table.number(), size: table.number() };
    }
    const index = table.number();
    if (kind !== SYMBOLS.section && (!(flags & UNDEFINED) || flags & EXPLICIT_NAME)) {
      table.name();
    }
    return kind === SYMBOLS.function ? { index } : {};
  });
  return { symbols, segmentNames: info.list(() => [info.name(), info.number(), info.number()][0]) };
}

function readRelocations(module, name) {
  const reader = module.custom(name);
  reader.number();
  const all = reader.list(() => {
    const [type, offset, symbol] = [reader.byte(), reader.number(), reader.number()];
    return { type, offset, symbol, addend: RELOCATIONS_WITH_ADDEND.includes(type) ? reader.number(true) : 0 };
  });
  return all.filter(({ type }) => type !== TYPE_RELOCATION).sort((a, b) => a.offset - b.offset);
}

/** Those that lie in a range of their section. */
function within(relocations, offset, size) {
  let [low, high] = [0, relocations.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    [low, high] = relocations[middle].offset < offset ? [middle + 1, high] : [low, middle];
  }
  while (relocations[high]?.offset < offset + size) {
    high++;
  }
  return relocations.slice(low, high);
}

/** A node for each function and each piece of data. A function that is the way into a chunk has that chunk's name. */
function graphOf(module) {
  const { symbols, segmentNames } = readLinking(module);
  const [inCode, inData] = ["reloc.CODE", "reloc.DATA"].map((name) => readRelocations(module, name));
  const [names, segments] = [module.names(), module.segments()];
  const functions = module.bodies().map(({ bytes, offset }, index) => ({ name: names[index], aliases: [names[index]], size: bytes.length, uses: within(inCode, offset, bytes.length) }));
  const nodes = symbols.map(({ index, name, segment, start, size }) => {
    if (!segments[segment]) {
      return functions[index - module.importCount];
    }
    const { address, bytes, offset } = segments[segment];
    const isConstant = segmentNames[segment] === ".rodata";
    return { name, address: address + start, size, isConstant, bytes: bytes.subarray(start), uses: within(inData, offset + start, size) };
  });
  const data = nodes.filter((node) => node?.address !== undefined);
  for (const node of [...functions, ...data]) {
    const mark = node.uses.find(({ symbol }) => nodes[symbol]?.name.includes(MARKS) && nodes[symbol].bytes);
    node.chunk = mark && nodes[mark.symbol].bytes.toString("latin1", mark.addend, mark.addend + 16).split("\0")[0];
    node.uses = node.uses.flatMap(({ symbol }) => nodes[symbol] ?? []);
  }
  for (const node of [...functions, ...data].filter((node) => isForPanics(node))) {
    node.chunk = NEVER;
  }
  return { functions, data };
}

/** A panic ends in a trap, and nothing prints its message or its place. So it may as well trap at once. */
function isForPanics({ name, size, uses, bytes }) {
  if (!bytes) {
    return PANICS.test(name);
  }
  return size === LOCATION_BYTES && uses.length === 1 && /\.rs\0?$/.test(uses[0].bytes?.toString("latin1", 0, uses[0].size));
}

/** All that the roots use, as far as `isOwn` allows. Each has the node that led to it. */
function reach(roots, isOwn) {
  const found = new Map(roots.map((root) => [root, undefined]));
  for (const node of found.keys()) {
    node.uses.filter((used) => !found.has(used) && isOwn(used)).forEach((used) => found.set(used, node));
  }
  return found;
}

/** Gives the nodes of the base, and those that each chunk needs beyond it. */
export function divide(module) {
  const { functions, data } = graphOf(module);
  const roots = data.filter((node) => !node.isConstant);
  const entries = new Map();
  const add = (node, chunk) => (chunk ? entries.set(chunk, [...(entries.get(chunk) ?? []), node]) : roots.push(node));
  [...functions, ...data].filter((node) => node.chunk).forEach((node) => add(node, node.chunk));
  for (const { name, index } of module.exportedFunctions().filter(({ index }) => index >= module.importCount)) {
    // wasm-bindgen takes the hash off an export's name, and gives that to its function.
    const node = functions[index - module.importCount];
    const plain = name.replace(/_[0-9a-f]{16}$/, "");
    node.aliases.push(plain);
    add(node, Object.entries(CHUNKS_OF_EXPORTS).find(([, names]) => names.test(plain))?.[0]);
  }
  const base = reach(roots, (node) => !node.chunk && !BASE_PANICS.test(node.name));
  const ofChunk = (chunk, roots) => reach(roots, (node) => (node.chunk ?? chunk) === chunk);
  entries.get(NEVER).push(...functions.filter((node) => BASE_PANICS.test(node.name)));
  const chunks = [...entries].map(([chunk, roots]) => [chunk, [...ofChunk(chunk, roots).keys()].filter((node) => !base.has(node))]);
  return { base, chunks: new Map(chunks) };
}
