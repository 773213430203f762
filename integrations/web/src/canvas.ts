import { TileMap } from "./map.js";
import { Handle } from "./runtime/handle.js";
import { start } from "./runtime/index.js";
import { stage } from "./stage.js";
import { type Color, type Pair, packColor } from "./values.js";
import { RawCanvas, type RawMap } from "./wasm/bindings.js";

/** `over` lays a stamp on, `erase` takes away as much alpha as it has, and `replace` puts its pixels in place. */
export type Blend = "over" | "erase" | "replace";

/** RGBA rows with straight alpha. An `ImageData` is one. */
export interface Stamp {
  width: number;
  height: number;
  data: Uint8Array | Uint8ClampedArray;
}

/** How a canvas is made. */
export interface CanvasOptions {
  /** Its saves carry this name, and it refuses a save that carries another. */
  name?: string;
}

/** How a canvas differs from the one that a save was made on. */
export interface Restored {
  /** The width and height of the canvas that was saved. */
  savedSize: Pair;
  /** How far the map's origin has moved since, in pixels. What was drawn has moved with it. */
  shift: Pair;
  /** Whether the base map's tiles, or the fill, are not known to be the same. */
  hasOtherBase: boolean;
  /** Whether some of what was drawn lies off this map. It is not shown, and stays in later saves. */
  hasOverhang: boolean;
}

/** A map to draw on: fog of war, decals, destructible ground. Its memory follows what is drawn, not its area. On the stage, it follows its map's patches. */
export class Canvas {
  /** The canvas as a map, to show or sample. It follows every change. */
  readonly map: TileMap;
  readonly #handle: Handle<RawCanvas>;

  /** `make` gets each version of `base`, if there is one. */
  private constructor(make: (version: RawMap) => RawCanvas, { name }: CanvasOptions, base?: TileMap) {
    const made = (version?: RawMap): RawCanvas => {
      const canvas = make(version as RawMap);
      return name === undefined ? canvas : canvas.named(name);
    };
    this.#handle = new Handle(made(base?.handle.raw), "canvas");
    this.map = new TileMap(this.#handle.raw.map());
    if (base) {
      this.map.derivedFrom(base, (version) => (this.#handle.isFreed ? undefined : this.#moveTo(made(version))));
    }
  }

  /** A canvas of one colour, which is transparent unless given. With a map's shape, its saves follow that map's origin. */
  static async filled(shape: TileMap | Pair, color: Color = [0, 0, 0, 0], options: CanvasOptions = {}): Promise<Canvas> {
    await start("canvases", "samplers");
    const fill = packColor(color);
    return shape instanceof TileMap
      ? new Canvas((version) => RawCanvas.filled_like(version, fill), options, shape)
      : new Canvas(() => RawCanvas.filled(...shape, fill), options);
  }

  /** A canvas that shows a map until it is drawn on. The map itself is not changed. */
  static async over(map: TileMap, options: CanvasOptions = {}): Promise<Canvas> {
    await start("canvases", "samplers");
    return new Canvas((version) => RawCanvas.over(version), options, map);
  }

  /**
   * Draws a stamp, whose top left pixel goes to `corner`. The ground there need not be loaded. It follows its map's `wrap`. Erasing
   * also opens a level's solid ground.
   */
  draw(stamp: Stamp, corner: Pair, blend: Blend = "over"): void {
    this.#stamp(stamp, corner, blend, false);
  }

  /** Changes a level's solid ground and not the picture, as for a door. Where the stamp's alpha is at least 128, `over` closes and `erase` opens. */
  drawSolid(stamp: Stamp, corner: Pair, blend: Blend = "over"): void {
    this.#stamp(stamp, corner, blend, true);
  }

  /** Lays a polygon on in one colour, or erases with it, as with what a level's `solid.sight` gives. */
  drawPolygon(points: readonly Pair[], color: Color, blend: Exclude<Blend, "replace"> = "over"): void {
    this.#handle.raw.set_wrap(...this.map.wrap);
    this.#handle.raw.draw_polygon(Float64Array.from(points.flat()), packColor(color), blend);
    stage.wake();
  }

  /** Takes back all that was drawn. */
  clear(): void {
    this.#handle.raw.clear();
    stage.wake();
  }

  /** The memory that it holds. Counting takes time, so this is not for every frame. */
  bytes(): number {
    return this.#handle.raw.bytes();
  }

  /** Its changes, to keep in IndexedDB or send to a server. A desktop game reads the same bytes. */
  save(): Uint8Array {
    return this.#handle.raw.save();
  }

  /** Puts the changes of a save of any version of the map in place of its own. It throws if that is damaged or has another name. */
  restore(save: Uint8Array): Restored {
    const restored = this.#handle.raw.restore(save) as Restored;
    stage.wake();
    return restored;
  }

  /** Frees it and its map now, and not when they are collected. */
  destroy(): void {
    this.#handle.free();
    this.map.destroy();
  }

  #moveTo(next: RawCanvas): RawMap {
    next.copy_changes(this.#handle.raw);
    this.#handle.replace(next);
    return next.map();
  }

  #stamp({ data, width, height }: Stamp, corner: Pair, blend: Blend, isSolid: boolean): void {
    const bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
    this.#handle.raw.set_wrap(...this.map.wrap);
    this.#handle.raw.draw(bytes, width, height, Float64Array.from(corner), blend, isSolid);
    stage.wake();
  }
}
