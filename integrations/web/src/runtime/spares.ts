// A worker's replies carry the next messages to it. Fresh memory's page faults cost the page more than the copying does.

const MOST_SPARES = 8;
const LARGEST_SPARE = 2 ** 21;

const spares: ArrayBufferLike[] = [];

/** @internal Takes a reply that has been read. */
export function recycle({ buffer }: Uint8Array): void {
  if (buffer.byteLength <= LARGEST_SPARE && spares.push(buffer) > MOST_SPARES) {
    spares.shift();
  }
}

/** @internal Its buffer may be longer. */
export function copyOf(bytes: Uint8Array): Uint8Array<ArrayBuffer> {
  const index = spares.findIndex((spare) => spare.byteLength >= bytes.length);
  const copy = new Uint8Array(index < 0 ? new ArrayBuffer(bytes.length) : (spares.splice(index, 1)[0] as ArrayBuffer), 0, bytes.length);
  copy.set(bytes);
  return copy;
}
