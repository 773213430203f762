import type { Stamp } from "./canvas.js";
import { type OpenOptions, TileMap } from "./map.js";
import { type MapSource, type Member, type StageEvent, stage } from "./stage.js";
import { type Color, type Failure, type Pair, type Rect, type Wrap, failure, numbersOfRect, unpackColor } from "./values.js";
import type { RawStage } from "./wasm/bindings.js";

/** What a ray met: a pixel that meets the test, with the point where the ray enters it; one that is not loaded; or neither. */
export type Cast =
  | { kind: "hit"; pixel: Pair; color: Color; point: Pair }
  | { kind: "unloaded"; pixel: Pair }
  | { kind: "clear" };

/** How a sampler reads its map. */
export interface SamplerOptions extends OpenOptions {
  /** The most bytes that its tiles take. By default all samplers share half of the page's budget. */
  budget?: number;
  /** Whether the map repeats without end in x and in y. By default that is the `TileMap`'s own `wrap`. */
  wrap?: Wrap;
  /** Hears of each failure, in place of the console. */
  onFailure?(failure: Failure): void;
}

/** What the stage holds of a sampler, so that the sampler itself can be collected. */
class Seat implements Member {
  id: number | undefined;
  isOver = false;
  readonly ready: Promise<void>;
  readonly reads = new Map<number, (answer: Stamp | Failure) => void>();
  readonly #options: SamplerOptions;
  #becomeReady!: () => void;

  constructor(options: SamplerOptions) {
    this.#options = options;
    this.ready = new Promise((resolve) => (this.#becomeReady = resolve));
  }

  joined(raw: RawStage, id: number): void {
    this.id = id;
    raw.set_budgets(id, undefined, this.#options.budget);
    this.#becomeReady();
  }

  hear(event: StageEvent): void {
    if (event.kind === "failed") {
      this.#becomeReady();
      (this.#options.onFailure ?? console.error)(event.value);
    } else if (event.kind === "region") {
      this.reads.get(event.value.read)?.(event.value.answer);
    }
  }

  leave(): void {
    this.isOver = true;
    this.#becomeReady();
    this.reads.forEach((answer) => answer(failure("cancelled", "the sampler has been destroyed")));
    stage.remove(this);
  }
}

const NO_WRAP: Wrap = [false, false];
const collected = new FinalizationRegistry<Seat>((seat) => seat.leave());

/** Answers pixel queries from level 0 of a map, exactly as it is stored, and with all that was drawn on a canvas up to now. */
export class Sampler {
  readonly #seat: Seat;
  readonly #wrap: () => Wrap;
  #appliedWrap: Wrap | undefined;

  /** A URL is opened in the background, and again after a patch. */
  constructor(source: MapSource, options: SamplerOptions = {}) {
    this.#seat = new Seat(options);
    this.#wrap = () => options.wrap ?? (source instanceof TileMap ? source.wrap : NO_WRAP);
    stage.add(this.#seat, source, options, ["samplers"]);
    collected.register(this, this.#seat);
  }

  /**
   * Asks for a region, on each frame. Returns whether all of it is loaded and up to date. When the regions do not fit the budget,
   * the first ones are answered and a failure says so.
   */
  keep(region: Rect): boolean {
    const isLoaded = this.#ask((raw, id) => raw.keep(id, numbersOfRect(region))) ?? false;
    if (!isLoaded) {
      stage.wake();
    }
    return isLoaded;
  }

  /** A pixel, unless it is off the map or not loaded. */
  get(x: number, y: number): Color | undefined {
    const word = this.#ask((raw, id) => raw.sample(id, x, y));
    return word === undefined ? undefined : unpackColor(word);
  }

  /** A kept region as a picture, unless some of it is not loaded. What is off the map is zeros. */
  region(region: Rect): Stamp | undefined {
    return this.#ask((raw, id) => raw.region(id, numbersOfRect(region))) as Stamp | undefined;
  }

  /** Loads a region that need not be kept. It is rejected if that cannot be had. */
  async requestRegion(region: Rect): Promise<Stamp> {
    await this.#seat.ready;
    const read = this.#ask((raw, id) => raw.request_region(id, numbersOfRect(region)));
    if (read === undefined) {
      throw failure("usage", "the sampler has no map; check its URL");
    }
    stage.wake();
    const answer = await new Promise<Stamp | Failure>((resolve) => this.#seat.reads.set(read, resolve));
    // Using `this` after the wait also keeps the sampler from being collected meanwhile.
    this.#seat.reads.delete(read);
    if (answer instanceof Error) {
      throw answer;
    }
    return answer;
  }

  /** Finds the first pixel from one point to another that meets `test`, which must not keep or draw. */
  cast(from: Pair, to: Pair, test: (pixel: Color) => boolean): Cast {
    const found = this.#ask((raw, id) => raw.cast(id, ...from, ...to, (word: number) => test(unpackColor(word)))) ?? [0, 0];
    const [x, y, packed, entryX, entryY] = found;
    if (found.length === 0) {
      return { kind: "clear" };
    }
    if (found.length === 2) {
      return { kind: "unloaded", pixel: [x, y] };
    }
    return { kind: "hit", pixel: [x, y], color: unpackColor(packed), point: [entryX, entryY] };
  }

  /** Why one of the kept tiles is not loaded: it has failed, or what is kept does not fit. */
  get failure(): Failure | undefined {
    return this.#ask((raw, id) => raw.sampler_failure(id));
  }

  /** Frees it, and aborts its downloads. */
  destroy(): void {
    this.#seat.leave();
  }

  #ask<Answer>(question: (raw: RawStage, id: number) => Answer): Answer | undefined {
    const { id, isOver } = this.#seat;
    if (isOver) {
      throw failure("usage", "the sampler has been destroyed; make a new one");
    }
    if (!stage.raw || id === undefined) {
      return undefined;
    }
    if (this.#appliedWrap !== this.#wrap()) {
      this.#appliedWrap = this.#wrap();
      stage.raw.set_wrap(id, ...this.#appliedWrap);
    }
    return question(stage.raw, id);
  }
}
