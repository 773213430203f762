// Reads and writes WebAssembly's binary format, as far as splitting needs it.

export const SECTIONS = { custom: 0, import: 2, table: 4, memory: 5, export: 7, code: 10, data: 11, dataCount: 12 };

export class Reader {
  at = 0;

  /** @param {Buffer} content */
  constructor(content) {
    this.content = content;
  }

  byte() {
    return this.content[this.at++];
  }

  /** In LEB128. */
  number(isSigned = false) {
    for (let number = 0, weight = 1; ; ) {
      const byte = this.byte();
      number += (byte & 127) * weight;
      weight *= 128;
      if (byte < 128) {
        return isSigned && byte & 64 ? number - weight : number;
      }
    }
  }

  /** As many as the next number says. */
  bytes() {
    const length = this.number();
    return this.content.subarray(this.at, (this.at += length));
  }

  name() {
    return this.bytes().toString();
  }

  /** As many as the next number says. */
  list(read) {
    return Array.from({ length: this.number() }, (_, index) => read(index));
  }

  /** Each with an id and a length before it, up to the end. */
  sections() {
    const sections = [];
    while (this.at < this.content.length) {
      sections.push({ id: this.byte(), content: this.bytes() });
    }
    return sections;
  }
}

export function leb(number, isSigned = false) {
  const isLast = number < (isSigned ? 64 : 128);
  return isLast ? Buffer.of(number) : Buffer.concat([Buffer.of((number % 128) + 128), leb(Math.floor(number / 128), isSigned)]);
}

export const sized = (bytes) => Buffer.concat([leb(bytes.length), bytes]);

export const listed = (items) => Buffer.concat([leb(items.length), ...items]);

export class Module {
  /** @param {Buffer} bytes */
  constructor(bytes) {
    this.preamble = bytes.subarray(0, 8);
    this.sections = new Reader(bytes.subarray(8)).sections();
  }

  section(id) {
    return new Reader(this.sections.find((section) => section.id === id).content);
  }

  /** It is read past its name. */
  custom(name) {
    const readers = this.sections.filter(({ id }) => id === SECTIONS.custom).map(({ content }) => new Reader(content));
    return readers.find((reader) => reader.name() === name);
  }

  /** Both of our modules import only functions. */
  get importCount() {
    return this.section(SECTIONS.import).number();
  }

  /** Each with its offset in the section. */
  bodies() {
    const reader = this.section(SECTIONS.code);
    return reader.list(() => {
      const bytes = reader.bytes();
      return { bytes, offset: reader.at - bytes.length };
    });
  }

  /** Each with its address, and its offset in the section. All are active, at a constant address. */
  segments() {
    const reader = this.section(SECTIONS.data);
    return reader.list(() => {
      const [, , address, , bytes] = [reader.byte(), reader.byte(), reader.number(true), reader.byte(), reader.bytes()];
      return { address, bytes, offset: reader.at - bytes.length };
    });
  }

  /** Those of the functions with bodies, in their order. */
  names() {
    const reader = new Reader(this.custom("name").sections().find(({ id }) => id === 1).content);
    const names = new Map(reader.list(() => [reader.number(), reader.name()]));
    return this.bodies().map((_, index) => names.get(this.importCount + index));
  }

  exportedFunctions() {
    const reader = this.section(SECTIONS.export);
    const all = reader.list(() => ({ name: reader.name(), kind: reader.byte(), index: reader.number() }));
    return all.filter(({ kind }) => kind === 0);
  }

  /** Without its custom sections. `changes` has the new contents by id, or null for a section that goes. */
  write(changes) {
    const kept = this.sections.filter(({ id }) => id !== SECTIONS.custom && changes[id] !== null);
    return Buffer.concat([this.preamble, ...kept.flatMap(({ id, content }) => [Buffer.of(id), sized(changes[id] ?? content)])]);
  }
}
