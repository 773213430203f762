import type { TileMap } from "./map.js";

type Axis = "x" | "y";

/** @internal A node's width and height, as a Sprite has them: setting one scales it, also before the map's own size is known. */
export class Sizing {
  readonly #scale: Record<Axis, number>;
  readonly #asked: Partial<Record<Axis, number>> = {};
  #own: Record<Axis, number> | undefined;

  constructor(scale: Record<Axis, number>) {
    this.#scale = scale;
  }

  get(axis: Axis): number {
    return this.#asked[axis] ?? Math.abs(this.#scale[axis]) * (this.#own?.[axis] ?? 0);
  }

  set(axis: Axis, side: number): void {
    if (this.#own) {
      this.#scale[axis] = ((Math.sign(this.#scale[axis]) || 1) * side) / this.#own[axis];
    }
    this.#asked[axis] = this.#own ? undefined : side;
  }

  take({ width, height }: TileMap): void {
    this.#own = { x: width, y: height };
    for (const axis of ["x", "y"] as const) {
      const side = this.#asked[axis];
      if (side !== undefined) {
        this.set(axis, side);
      }
    }
  }
}

/** @internal Whether a pixel is on a map, or on one of its repeats. */
export function isOnMap(map: TileMap | undefined, x: number, y: number): boolean {
  const isWithin = (at: number, side: number, wraps: boolean): boolean => wraps || (at >= 0 && at <= side);
  return !!map && isWithin(x, map.width, map.wrap[0]) && isWithin(y, map.height, map.wrap[1]);
}
