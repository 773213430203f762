import type { TileMap } from "./map.js";
import { Handle } from "./runtime.js";
import { type Color, type Failure, type Pair, type Rect, unpackColor } from "./values.js";
import { RawSampler } from "./wasm/bindings.js";

/** What a ray met: a pixel that meets the test, with the point where the ray enters it; one that is not loaded; or neither. */
export type Cast =
  | { kind: "hit"; pixel: Pair; color: Color; point: Pair }
  | { kind: "unloaded"; pixel: Pair }
  | { kind: "clear" };

/** Answers pixel queries from level 0 of a map, exactly as it is stored. */
export class Sampler {
  readonly #handle: Handle<RawSampler>;

  /** It holds at most `budget` bytes of tiles. */
  constructor(map: TileMap, budget: number = 4 * 2 ** 20) {
    this.#handle = new Handle(new RawSampler(map.handle.raw, budget), "sampler");
  }

  /** Asks for a region, on each frame. Returns whether all of it is loaded and up to date. */
  keep({ x, y, width, height }: Rect): boolean {
    return this.#handle.raw.keep(x, y, width, height);
  }

  /** A pixel, unless it is off the map or not loaded. */
  get(x: number, y: number): Color | undefined {
    const word = this.#handle.raw.get(x, y);
    return word === undefined ? undefined : unpackColor(word);
  }

  /** Finds the first pixel from one point to another that meets `test`. */
  cast(from: Pair, to: Pair, test: (pixel: Color) => boolean): Cast {
    const found = this.#handle.raw.cast(...from, ...to, (word: number) => test(unpackColor(word)));
    const [x, y, packed, entryX, entryY] = found;
    if (found.length === 0) {
      return { kind: "clear" };
    }
    if (found.length === 2) {
      return { kind: "unloaded", pixel: [x, y] };
    }
    return { kind: "hit", pixel: [x, y], color: unpackColor(packed), point: [entryX, entryY] };
  }

  /** Why one of the kept tiles did not load, if any did not. */
  get failure(): Failure | undefined {
    return this.#handle.raw.failure();
  }

  /** Frees it, and aborts its downloads. */
  destroy(): void {
    this.#handle.free();
  }
}
