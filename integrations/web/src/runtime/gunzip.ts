/** @internal It is rejected once there are more than `most` bytes. */
export async function gunzip(packed: Uint8Array<ArrayBuffer>, most = Infinity): Promise<Uint8Array<ArrayBuffer>> {
  let length = 0;
  const bounded = new TransformStream<Uint8Array>({
    transform: (piece, stream): void => ((length += piece.length) > most ? stream.error() : stream.enqueue(piece)),
  });
  const plain = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip")).pipeThrough(bounded);
  return new Uint8Array(await new Response(plain).arrayBuffer());
}
