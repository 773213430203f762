// The page's requests. io/http/hosted.rs of the core reads the replies.
import { joined } from "../runtime/bytes.js";

/** @internal */
export interface Order {
  url: string;
  init: RequestInit;
  /** Reading stops once there are more bytes than this. */
  most: number;
  /** How long the server may be silent. */
  milliseconds: number;
}

const underWay = new Map<number, AbortController>();

function replyOf(pieces: Uint8Array[], head: string): Uint8Array {
  const text = new TextEncoder().encode(head);
  return joined([...pieces, text, new Uint8Array(Uint32Array.of(text.length).buffer)]);
}

/** @internal `name` is for aborting it. */
export async function request(name: number, { url, init, most, milliseconds }: Order): Promise<Uint8Array> {
  const controller = new AbortController();
  let timer: number | undefined;
  const wait = (): void => {
    clearTimeout(timer);
    timer = setTimeout(() => controller.abort(), Math.min(milliseconds, 2 ** 31 - 1));
  };
  underWay.set(name, controller);
  try {
    wait();
    const { status, statusText, headers, body } = await fetch(url, { ...init, signal: controller.signal });
    const [reader, pieces, lines] = [body?.getReader(), [] as Uint8Array[], [status, statusText]];
    headers.forEach((value, header) => lines.push(`${header}: ${value}`));
    for (let length = 0, piece; length <= most && (wait(), (piece = (await reader?.read())?.value)); length += piece.length) {
      pieces.push(piece);
    }
    void reader?.cancel();
    return replyOf(pieces, lines.join("\n"));
  } catch (error) {
    if (controller.signal.aborted) {
      return replyOf([], "");
    }
    throw error;
  } finally {
    clearTimeout(timer);
    underWay.delete(name);
  }
}

/** @internal */
export function abort(name: number): void {
  underWay.get(name)?.abort();
}
