// A worker, as the page sees it. Whatever it cannot do gives nothing, and the page then does that itself.
import source from "../wasm/worker.js";
import type { Jobs } from "../worker/jobs.js";
import { type ChunkName, codeFor } from "./code.js";
import { copyOf } from "./spares.js";

type Outcome<Name extends keyof Jobs> = Promise<Awaited<ReturnType<Jobs[Name]>> | undefined>;
type Reply = Promise<Uint8Array | undefined> | undefined;

/** @internal */
export class Helper {
  readonly #waiting = new Map<number, (outcome: unknown) => void>();
  readonly #chunks = new Map<ChunkName, Promise<unknown>>();
  /** Those that are sent together, since a message costs the page more than its bytes do. */
  #batch: unknown[] = [];
  #buffers: ArrayBufferLike[] = [];
  #worker: Worker | undefined;
  #hasFailed = false;
  #hasBrowserDecoders = true;
  #asked = 0;

  /** Bytes among `words` are given away. It returns nothing if there is known to be no worker. */
  ask<Name extends keyof Jobs>(name: Name, ...words: Parameters<Jobs[Name]>): Outcome<Name> | undefined {
    const number = ++this.#asked;
    return this.#post(number, name, words) ? new Promise((resolve) => this.#waiting.set(number, resolve as (outcome: unknown) => void)) : undefined;
  }

  /** The same for a job that needs no reply. It returns whether there may be a worker. */
  tell<Name extends keyof Jobs>(name: Name, ...words: Parameters<Jobs[Name]>): boolean {
    return this.#post(0, name, words);
  }

  get hasFailed(): boolean {
    return this.#hasFailed;
  }

  decode(file: Uint8Array, largestSide: number): Reply {
    const reply = this.#hasBrowserDecoders ? this.ask("decode", copyOf(file), largestSide) : undefined;
    return reply?.then((pixels) => {
      this.#hasBrowserDecoders &&= pixels !== null;
      return pixels ?? undefined;
    });
  }

  run(chunk: ChunkName, bytes: Uint8Array): Reply {
    if (!this.#start()) {
      return undefined;
    }
    const message = copyOf(bytes);
    const installing = this.#chunks.get(chunk) ?? codeFor(chunk).then(({ code, data }) => this.ask("install", chunk, code, data));
    this.#chunks.set(chunk, installing);
    return installing.then(
      () => this.ask("run", chunk, message),
      () => void this.#chunks.delete(chunk),
    );
  }

  #post(number: number, name: string, words: unknown[]): boolean {
    if (!this.#start()) {
      return false;
    }
    if (this.#batch.push([number, name, words]) === 1) {
      queueMicrotask(() => this.#worker?.postMessage(this.#batch.splice(0), this.#buffers.splice(0) as ArrayBuffer[]));
    }
    this.#buffers.push(...words.flatMap((word) => (word instanceof Uint8Array ? word.buffer : [])));
    return true;
  }

  #start(): boolean {
    if (!this.#worker && !this.#hasFailed) {
      try {
        // From a blob, it needs no file of its own from a bundler or a host.
        this.#worker = new Worker(URL.createObjectURL(new Blob([source], { type: "text/javascript" })), { name: "vastmap" });
        this.#worker.onmessage = ({ data }: MessageEvent<[number, unknown][]>): void => data.forEach((reply) => this.#settle(...reply));
        this.#worker.onerror = (event): void => this.#fail(event);
      } catch {
        this.#hasFailed = true;
      }
    }
    return !this.#hasFailed;
  }

  #settle(number: number, outcome: unknown): void {
    this.#waiting.get(number)?.(outcome);
    this.#waiting.delete(number);
  }

  #fail(event: Event): void {
    event.preventDefault();
    this.#hasFailed = true;
    this.#worker?.terminate();
    [...this.#waiting.keys()].forEach((number) => this.#settle(number, undefined));
  }
}

/** @internal It fetches, decodes, compresses and keeps the tiles. */
export const tileHelper = new Helper();
