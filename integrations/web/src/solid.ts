import { isLoaded, start } from "./runtime/index.js";
import { type StageEvent, stage } from "./stage.js";
import { type Failure, type Pair, type Rect, failure, numbersOfRect } from "./values.js";
import type { RawStage } from "./wasm/bindings.js";

/** The solid ground within one square of 256 px. */
export interface Outline {
  /** No other outline of its map has it. */
  id: number;
  bounds: Rect;
  /** Its surface: lines with solid ground on their right. A closed one ends with its first point, and any other where one of the next square begins. */
  chains: Pair[][];
  /** Its area, cut off at the square's edge. An outer ring goes clockwise, and no ring repeats its first point. */
  polygons: { outer: Pair[]; holes: Pair[][] }[];
}

/** A circle or an upright box, around its centre. */
export type Body = { x: number; y: number } & ({ radius: number } | { width: number; height: number });

/** Where a body has slid to. */
export interface Moved {
  x: number;
  y: number;
  /** The unit vector that points away from the last wall that it met, if it met any. */
  normal: Pair | undefined;
}

/** A way over the solid ground. */
export interface Path {
  /** From the start on. The last is the goal, or else the nearest point to it that can be reached. */
  points: Pair[];
  length: number;
  /** Whether it ends at the goal. */
  arrives: boolean;
  /** Whether the body overlaps a wall at the start. The first line then leads out of that, if any does. */
  startsInWall: boolean;
}

/** How a path is looked for. */
export interface PathOptions {
  /** That of the round body that walks, up to 128. The default is 0. */
  radius?: number;
  /** Called once if a wall comes to cross the path, or the map is patched: ask again. */
  onCut?(): void;
  /** Cancels the search, whose promise is then rejected, or stops `onCut` from being called. */
  signal?: AbortSignal;
}

/** How a game hears of the solid ground around its cameras and what it keeps. */
export interface SolidOptions {
  /** A piece of it is kept now: make a collider of it. */
  onOutlineAdded?(outline: Outline): void;
  /** The very outline that was added is no longer kept, or has changed. */
  onOutlineRemoved?(outline: Outline): void;
}

/** The solid ground of an engine's `VastMap`, in map pixels. Each call loads the ground that it needs, and feels a stamp at once. */
export interface MapSolid {
  /** Keeps an area with its outlines, as each camera does. Call it on each frame for a body out of view. Returns whether it is there. */
  keep(area: Rect): boolean;
  /** Whether a point is in a wall, or on ground that is still loading. */
  isSolid(point: Pair): boolean;
  /** Moves a body as far as it gets, and along the walls that it meets. Ground that is still loading holds it back. */
  slide(body: Body, motion: Pair): Moved;
  /** Whether no wall lies between two points. It is false while the ground there is loading. */
  sees(from: Pair, to: Pair): boolean;
  /** The polygon that is seen within a range, for a fog's `drawPolygon`. It is empty in a wall, and while the ground is loading. */
  sight(eye: Pair, range: number): Pair[];
  /** Looks for a way. The map need not be open yet. It is rejected if the start is off the map, or the ground cannot be read. */
  findPath(from: Pair, to: Pair, options?: PathOptions): Promise<Path>;
}

type Seat = [raw: RawStage, id: number];

interface Search {
  settle(answer: Path | Failure): void;
  onCut: (() => void) | undefined;
  /** Lets go of its signal. */
  release(): void;
}

/** @internal */
export class Solid implements MapSolid {
  readonly #options: SolidOptions;
  readonly #outlines = new Map<number, Outline>();
  readonly #searches = new Map<number, Search>();
  /** The searches that wait for the WebAssembly to start. */
  readonly #waiting: (() => void)[] = [];
  #seat: Seat | undefined;
  #end: Failure | undefined;

  constructor(options: SolidOptions) {
    this.#options = options;
  }

  keep(area: Rect): boolean {
    return this.#ask((raw, id) => raw.keep_solid(id, numbersOfRect(area))) ?? false;
  }

  isSolid(point: Pair): boolean {
    return !this.sees(point, point);
  }

  slide(body: Body, motion: Pair): Moved {
    const shape = "radius" in body ? Float64Array.of(body.radius) : Float64Array.of(body.width, body.height);
    const [x, y, ...normal] = this.#ask((raw, id) => raw.slide(id, shape, body.x, body.y, ...motion)) ?? [body.x, body.y];
    return { x, y, normal: normal.length > 0 ? [normal[0], normal[1]] : undefined };
  }

  sees(from: Pair, to: Pair): boolean {
    return this.#ask((raw, id) => raw.sees(id, ...from, ...to)) ?? false;
  }

  sight(eye: Pair, range: number): Pair[] {
    return this.#ask((raw, id) => raw.sight(id, ...eye, range) as Pair[]) ?? [];
  }

  async findPath(from: Pair, to: Pair, { radius = 0, onCut, signal }: PathOptions = {}): Promise<Path> {
    await start("levels");
    if (!this.#seat && !this.#end) {
      await new Promise<void>((resolve) => this.#waiting.push(resolve));
    }
    const search = signal?.aborted ? undefined : this.#ask((raw, id) => raw.find_path(id, ...from, ...to, radius));
    if (search === undefined) {
      throw this.#end ?? cancelled();
    }
    const answer = await new Promise<Path | Failure>((settle) => {
      const abort = (): void => this.#drop(search)?.settle(cancelled());
      signal?.addEventListener("abort", abort);
      this.#searches.set(search, { settle, onCut, release: () => signal?.removeEventListener("abort", abort) });
    });
    if (answer instanceof Error) {
      throw answer;
    }
    return answer;
  }

  joined(raw: RawStage, id: number): void {
    this.#seat = [raw, id];
    raw.set_outlines(id, !!this.#options.onOutlineAdded);
    this.#waiting.splice(0).forEach((resume) => resume());
  }

  hear(event: StageEvent): void {
    if (event.kind === "outlineAdded") {
      this.#outlines.set(event.value.id, event.value);
      this.#options.onOutlineAdded?.(event.value);
    } else if (event.kind === "outlineRemoved") {
      this.#remove(event.value);
    } else if (event.kind === "path") {
      const { search, answer } = event.value;
      this.#searches.get(search)?.settle(answer);
      if (answer instanceof Error || !this.#searches.get(search)?.onCut) {
        this.#drop(search);
      }
    } else if (event.kind === "pathCut") {
      this.#drop(event.value)?.onCut?.();
    }
  }

  /** The map has left the stage, or will never join it. */
  end(reason: Failure): void {
    this.#seat = undefined;
    this.#end = reason;
    this.#waiting.splice(0).forEach((resume) => resume());
    [...this.#searches.keys()].forEach((search) => this.#drop(search)?.settle(reason));
    [...this.#outlines.keys()].forEach((id) => this.#remove(id));
  }

  #remove(id: number): void {
    const outline = this.#outlines.get(id) as Outline;
    this.#outlines.delete(id);
    this.#options.onOutlineRemoved?.(outline);
  }

  #drop(id: number): Search | undefined {
    const search = this.#searches.get(id);
    this.#searches.delete(id);
    this.#seat?.[0].drop_path(id);
    search?.release();
    return search;
  }

  #ask<Answer>(question: (...seat: Seat) => Answer): Answer | undefined {
    if (!isLoaded("levels")) {
      // A map without solid ground has not fetched that code, which then says so. A failure shows where the map opens.
      start("levels").catch(() => {});
      return undefined;
    }
    const answer = this.#seat && question(...this.#seat);
    stage.wake();
    return answer;
  }
}

function cancelled(): Failure {
  return failure("cancelled", "the search for a path was cancelled");
}
