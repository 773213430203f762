// The cache of downloads, as the page sees it. Its database is the worker's job, if there is one.
import { failure } from "../values.js";
import { set_cache_room } from "../wasm/bindings.js";
import { ROOM_SHARE } from "../worker/room.js";
import type * as Shelf from "../worker/shelf.js";
import { tileHelper } from "./helper.js";
import { copyOf } from "./spares.js";

type Outcome<Name extends keyof typeof Shelf> = Promise<Awaited<ReturnType<(typeof Shelf)[Name]>> | undefined>;

/** A database that another tab blocks, or that hangs, is done without. */
const PATIENCE_MS = 2000;

async function ask<Name extends keyof typeof Shelf>(name: Name, ...words: Parameters<(typeof Shelf)[Name]>): Outcome<Name> {
  const outcome = await tileHelper.ask(name, ...(words as never));
  if (!tileHelper.hasFailed) {
    return outcome as never;
  }
  const here = import("../worker/shelf.js").then((shelf) => (shelf[name] as (...words: unknown[]) => never)(...words));
  return here.catch(() => undefined);
}

function patiently<Value>(work: Promise<Value>): Promise<Value | undefined> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, PATIENCE_MS);
    void work.then(resolve).finally(() => clearTimeout(timer));
  });
}

class Cache {
  #limit = 256 * 2 ** 20;
  /** Knowing them spares a tile that is not there the wait. What another tab adds is found on the next visit. */
  #keys = new Set<string>();
  #listing: Promise<unknown> | undefined;
  #isAttached = false;
  #canRead = false;

  get isOn(): boolean {
    return this.#limit > 0;
  }

  get isWorking(): boolean {
    return this.#canRead && this.isOn;
  }

  open(): void {
    if (this.#limit > 0) {
      const listing = ask("list").then((keys) => {
        this.#canRead = keys !== undefined;
        keys?.split("\n").forEach((key) => this.#keys.add(key));
      });
      this.#listing = patiently(listing).then(() => (this.#listing = undefined));
    }
  }

  attach(): void {
    this.#isAttached = true;
    set_cache_room(ROOM_SHARE * this.#limit);
  }

  get(key: string): Promise<Uint8Array | undefined> | undefined {
    if (this.#listing) {
      return this.#listing.then(() => this.get(key));
    }
    return this.#keys.has(key) ? patiently(ask("get", key)) : undefined;
  }

  put(key: string, borrowed: Uint8Array): void {
    this.#keys.add(key);
    const words = [key, copyOf(borrowed), this.#limit, false] as const;
    if (!tileHelper.tell("put", ...words)) {
      void ask("put", ...words);
    }
  }

  putNow(key: string, borrowed: Uint8Array): Promise<boolean | undefined> {
    this.#keys.add(key);
    return ask("put", key, copyOf(borrowed), this.#limit, true);
  }

  async setLimit(bytes: number): Promise<void> {
    const wasOff = this.#limit === 0;
    this.#limit = bytes;
    if (this.#isAttached) {
      this.attach();
    }
    if (wasOff) {
      this.open();
    }
    await ask("trim", bytes);
  }
}

/** @internal */
export const cache = new Cache();

/**
 * Sets the most bytes that the page's origin keeps of the maps that it downloads. The default is 256 MiB, and 0 turns the cache off.
 * It resolves once what is over that has been removed.
 */
export async function setCacheSize(bytes: number): Promise<void> {
  if (!(bytes >= 0)) {
    throw failure("usage", `the cache cannot have ${bytes} bytes; give a number that is not negative`);
  }
  await cache.setLimit(bytes);
}
