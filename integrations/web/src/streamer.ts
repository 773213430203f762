import type { TileMap } from "./map.js";
import { Handle } from "./runtime/handle.js";
import { start } from "./runtime/index.js";
import { type Quad, TextureTable, type Tile } from "./textures.js";
import type { Failure, Pair } from "./values.js";
import { RawStreamer } from "./wasm/bindings.js";

/** The form in which pixels arrive. `spread` is straight, with a shape's colour in the transparent texels around it. */
export type Alpha = "straight" | "premultiplied" | "premultipliedLinear" | "spread";

/** One map seen by one camera. */
export type Layer = number & { readonly layer: unique symbol };

/**
 * What a camera sees, in a viewport of physical pixels: a map point with a zoom and a clockwise turn, or the matrix
 * `[a, b, c, d, x0, y0]` that takes the map point (x, y) to (a·x + c·y + x0, b·x + d·y + y0).
 */
export type View =
  | { center: Pair; zoom: number; rotation?: number; viewport: Pair }
  | { matrix: readonly number[]; viewport: Pair };

/** A layer's state after the last update. */
export interface LayerStatus {
  level: number;
  /** Whether all in view is drawn from the level that the view asks for. */
  sharp: boolean;
  /** Whether some of the map in view is drawn from nothing. */
  blank: boolean;
  /** The share of the view's tiles that are loaded or have failed for good. */
  progress: number;
  /** Whether the budget made it coarser than the view asks. */
  coarsened: boolean;
  /** Whether the link did. */
  linkLimited: boolean;
}

/** A streamer's state after the last update. The last three are totals. */
export interface Stats {
  budget: number;
  bytes: number;
  textureBytes: number;
  textures: number;
  loading: number;
  failed: number;
  tilesLoaded: number;
  evictions: number;
  cancellations: number;
}

/** How a streamer is made. */
export interface StreamerOptions<Texture> {
  /** Makes a texture. If it throws, the tile is reported and tried again. It must not call the streamer. */
  create(tile: Tile): Texture;
  /** Takes back a texture that is no longer used. */
  release?(texture: Texture): void;
  /** The most bytes that textures and loads take. The default is 128 MiB. */
  budget?: number;
  /** The default is `premultiplied`. */
  alpha?: Alpha;
  /** The milliseconds that an update may spend on uploads, and each 60th of a second on decoding. The default is 1.5. */
  allowance?: number;
}

function numbersOf(view: View): Float64Array {
  const camera = "matrix" in view ? view.matrix : [...view.center, view.zoom, view.rotation ?? 0];
  return Float64Array.of(...camera, ...view.viewport);
}

/** Keeps the tiles that the cameras see, and are about to see, as any engine's textures. */
export class Streamer<Texture> {
  readonly #handle: Handle<RawStreamer>;
  readonly #textures: TextureTable<Texture>;
  readonly #options: StreamerOptions<Texture>;

  private constructor(options: StreamerOptions<Texture>) {
    const { budget = 128 * 2 ** 20, alpha = "premultiplied", allowance = 1.5 } = options;
    this.#textures = new TextureTable((tile) => options.create(tile));
    this.#options = options;
    this.#handle = new Handle(new RawStreamer(this.#textures, budget, alpha, allowance), "streamer");
  }

  /** Makes a streamer. */
  static async create<Texture>(options: StreamerOptions<Texture>): Promise<Streamer<Texture>> {
    await start("streamer");
    return new Streamer(options);
  }

  /** Adds a layer. It throws if the budget cannot hold every map's top tile and one load. */
  add(map: TileMap): Layer {
    return this.#handle.raw.add(map.handle.raw) as Layer;
  }

  /** Adds a hidden layer that keeps a view of a layer's map loaded, for a teleport. */
  preload(layer: Layer, view: View): Layer {
    return this.#handle.raw.preload(layer, numbersOf(view)) as Layer;
  }

  /** Removes a layer. */
  remove(layer: Layer): void {
    this.#handle.raw.remove(layer);
  }

  /** Shows another map in place of a layer's. If the grid is the same, each old tile is drawn until its new one is there. */
  reload(layer: Layer, map: TileMap): void {
    this.#handle.raw.reload(layer, map.handle.raw);
  }

  /** Sets what a layer's camera sees. */
  setView(layer: Layer, view: View): void {
    this.#handle.raw.set_view(layer, numbersOf(view));
  }

  /** Repeats a layer's map without end in x and in y. */
  setWrap(layer: Layer, [x, y]: readonly [boolean, boolean]): void {
    this.#handle.raw.set_wrap(layer, x, y);
  }

  /** Shifts the level that a layer's zoom asks for: 1 is a level coarser. */
  setLevelBias(layer: Layer, bias: number): void {
    this.#handle.raw.set_level_bias(layer, bias);
  }

  /** Changes the budget. The next update meets it. */
  setBudget(bytes: number): void {
    this.#handle.raw.set_budget(bytes);
  }

  /** Makes the next update release every tile that no view wants. */
  trim(): void {
    this.#handle.raw.trim();
  }

  /** Does one frame's work. Returns the tiles' new failures. */
  update(): Failure[] {
    const failures = this.#handle.raw.update();
    this.#handBack();
    return failures;
  }

  /** What to draw for a layer, as of the last update. */
  quads(layer: Layer): Quad<Texture>[] {
    return this.#textures.quadsOf(this.#handle.raw.quads(layer));
  }

  /** How a layer, or a preloaded view, stands. */
  status(layer: Layer): LayerStatus {
    return this.#handle.raw.status(layer) as LayerStatus;
  }

  /** Memory, counts and totals. */
  stats(): Stats {
    return this.#handle.raw.stats() as Stats;
  }

  /** Releases every texture, after a lost WebGL context. Updates load them again. */
  clearTextures(): void {
    this.#handle.raw.clear_textures();
    this.#handBack();
  }

  /** Releases every texture, aborts every download and frees its memory. */
  destroy(): void {
    if (!this.#handle.isFreed) {
      this.clearTextures();
      this.#handle.free();
    }
  }

  #handBack(): void {
    for (const texture of this.#textures.takeReleased()) {
      this.#options.release?.(texture);
    }
  }
}
