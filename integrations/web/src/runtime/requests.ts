// Hands requests to the worker, where that makes no difference to them.
import { cache } from "./cache.js";
import { tileHelper } from "./helper.js";

const names = new Map<Promise<unknown>, number>();
let made = 0;

/** A service worker may not see a worker's requests, and a game or an app's shell that has wrapped `fetch` does not. */
function isPlain(url: string): boolean {
  // A sandboxed frame, which has no origin, may not even ask for its service worker.
  return url.startsWith("http") && origin !== "null" && !navigator.serviceWorker?.controller && String(fetch).includes("[native code]");
}

/** @internal It returns nothing if the page is to make it. */
export function request(
  url: string,
  range: string | undefined,
  authorization: string | undefined,
  mode: RequestCache,
  most: number,
  milliseconds: number,
): Promise<Uint8Array | undefined> | undefined {
  const headers = { ...(range && { range }), ...(authorization && { authorization }) };
  // What has a hash in its URL is ours to keep, so the browser need not write it too.
  const isOurs = mode === "default" && cache.isWorking && /[?&]xxh3=/.test(url);
  // A worker from a blob would send no referrer.
  const init = { headers, cache: isOurs ? "no-store" : mode, referrer: location.href };
  const reply = isPlain(url) ? tileHelper.ask("request", ++made, { url, init, most, milliseconds }) : undefined;
  if (reply) {
    names.set(reply, made);
    void reply.then(() => names.delete(reply));
  }
  return reply;
}

/** @internal */
export function abort(reply: Promise<unknown>): void {
  const name = names.get(reply);
  if (name) {
    tileHelper.tell("abort", name);
  }
}
