// Puts chunks back into the WebAssembly. scripts/split.js has taken them out.
import { joined } from "./bytes.js";
import { STREAMS, transpose } from "./operands.js";

/** @internal A module without its code, and the content of that section. */
export interface Base {
  shell: Uint8Array;
  code: Uint8Array;
}

/** @internal Pieces of bytes, each by its function's number or by its address in memory. */
export interface Chunk {
  bodies: Map<number, Uint8Array>;
  data: Map<number, Uint8Array>;
}

const CODE = 10;
const DATA = 11;

class Reader {
  at = 0;
  readonly #bytes: Uint8Array;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
  }

  /** In LEB128. */
  number(): number {
    for (let number = 0, weight = 1; ; weight *= 128) {
      const byte = this.#bytes[this.at++];
      number += (byte & 127) * weight;
      if (!(byte & 128)) {
        return number;
      }
    }
  }

  /** As many as the next number says. */
  bytes(): Uint8Array {
    const length = this.number();
    return this.#bytes.subarray(this.at, (this.at += length));
  }

  pieces(): Map<number, Uint8Array> {
    return new Map(Array.from({ length: this.number() }, () => [this.number(), this.bytes()]));
  }
}

function leb(number: number): Uint8Array {
  return Uint8Array.from([0, 7, 14, 21, 28], (shift) => ((number >> shift) & 127) | (shift < 28 ? 128 : 0));
}

function withBodies(code: Uint8Array, chunks: Chunk[]): Uint8Array {
  const reader = new Reader(code);
  const parts = [];
  let copied = 0;
  for (let index = 0, count = reader.number(); index < count; index++) {
    const start = reader.at;
    reader.bytes();
    const body = chunks.find((chunk) => chunk.bodies.has(index))?.bodies.get(index);
    if (body) {
      parts.push(code.subarray(copied, start), leb(body.length), body);
      copied = reader.at;
    }
  }
  return joined([...parts, code.subarray(copied)]);
}

/** @internal */
export function parseBase(bytes: Uint8Array): Base {
  const reader = new Reader(bytes);
  const shell = reader.bytes();
  const streams = Array.from({ length: STREAMS }, () => reader.bytes());
  const places = Int32Array.from(streams, (stream) => stream.byteOffset - bytes.byteOffset);
  const code = new Uint8Array(streams.reduce((length, stream) => length + stream.length, 0));
  transpose(code.length, (stream, at) => (code[at] = bytes[places[stream]++]));
  return { shell, code };
}

/** @internal */
export function parseChunk(bytes: Uint8Array): Chunk {
  const reader = new Reader(bytes);
  return { bodies: reader.pieces(), data: reader.pieces() };
}

/** @internal The chunks' data is left to the caller. Without its own data, an instance leaves a memory that is in use as it is. */
export function splice({ shell, code }: Base, chunks: Chunk[], hasData: boolean): Uint8Array<ArrayBuffer> {
  const reader = new Reader(shell);
  const parts = [shell.subarray(0, (reader.at = 8))];
  while (reader.at < shell.length) {
    const [id, stored] = [reader.number(), reader.bytes()];
    const content = id === CODE ? withBodies(code, chunks) : stored;
    if (id !== DATA || hasData) {
      parts.push(Uint8Array.of(id), leb(content.length), content);
    }
  }
  return joined(parts);
}
