import { type OpenOptions, type TextureFormat, TileMap } from "./map.js";
import { type Layer, type Quad, type Stats, Streamer, type Tile, type View } from "./streamer.js";
import { type Failure, type Pair, failure } from "./values.js";

/** A URL, or a map that is open, such as a canvas's. */
export type MapSource = string | URL | TileMap;

/** How an engine's `VastMap` shows its map. */
export interface MapOptions extends OpenOptions {
  /** The most bytes that its tiles take. The default is 128 MiB. */
  budget?: number;
  /** Whether it repeats without end in x and in y. */
  wrap?: readonly [boolean, boolean];
  /** Whether it is drawn with hard pixel edges. By default, a map that was sliced with the nearest filter is. */
  nearest?: boolean;
  /** `true` takes a compressed format that the device has. That, or one that is named, falls back to RGBA. */
  compressed?: boolean | TextureFormat;
  /** The milliseconds that a frame may spend on uploads, and each 60th of a second on decoding. The default is 1.5. */
  allowance?: number;
  /** Hears of each failure, in place of the console. */
  onFailure?(failure: Failure): void;
}

/** A destination that is kept loaded. */
export interface Preload {
  /** The share of its tiles that are loaded or have failed for good. */
  readonly progress: number;
  /** Lets its tiles go, once the camera is there. */
  release(): void;
}

/** The state of an engine's `VastMap`. */
export interface MapStream {
  /** The map. It is rejected if opening fails for good; a failure that may pass is tried again. */
  readonly opened: Promise<TileMap>;
  /** The share of the tiles in view that are loaded or have failed for good. It is 1 if the map cannot be shown. */
  readonly progress: number;
  /** Whether every camera has all its tiles. */
  readonly isSharp: boolean;
  /** The last failure. */
  readonly failure: Failure | undefined;
  /** What its textures are, once it has been drawn. */
  readonly textureFormat: TextureFormat | undefined;
  /** Keeps what the camera would see around a map point loaded. */
  preload(center: Pair): Preload;
  /** Memory, counts and totals. It throws until the map is open. */
  stats(): Stats;
}

/** @internal What an engine does for a stream. */
export interface Engine<Texture> {
  formats(): TextureFormat[];
  create(tile: Tile, isNearest: boolean): Texture;
  release(texture: Texture): void;
}

interface Pin {
  center: Pair;
  layer?: Layer;
}

type Lens = Extract<View, { matrix: unknown }>;

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 4000;

function centredOn([x, y]: Pair, { matrix: [a, b, c, d], viewport }: Lens): Lens {
  return { matrix: [a, b, c, d, viewport[0] / 2 - a * x - c * y, viewport[1] / 2 - b * x - d * y], viewport };
}

/** @internal What the engines share: opening, a layer for each camera, preloads and failures. */
export class Stream<Texture> implements MapStream {
  readonly opened: Promise<TileMap>;
  failure: Failure | undefined;
  textureFormat: TextureFormat | undefined;
  readonly #options: MapOptions;
  readonly #engine: Engine<Texture>;
  readonly #layers = new Map<unknown, Layer>();
  /** The layers that were sharp when drawn. Another camera's update may sharpen one too late for the frame. */
  readonly #drawnSharp = new Set<Layer>();
  readonly #pins = new Set<Pin>();
  #streamer: Streamer<Texture> | undefined;
  /** A handle of its own, which the game cannot destroy. */
  #map: TileMap | undefined;
  #isOver = false;

  constructor(source: MapSource, options: MapOptions, engine: Engine<Texture>) {
    this.#options = options;
    this.#engine = engine;
    this.opened = this.#open(source).then((map) => this.#begin(map));
    this.opened.catch((error) => this.#giveUp(error));
  }

  get progress(): number {
    const shares = [...this.#layers.values()].map((layer) => this.#progressOf(layer));
    return shares.length > 0 ? Math.min(...shares) : this.#progressOf(undefined);
  }

  get isSharp(): boolean {
    return this.#layers.size > 0 && [...this.#layers.values()].every((layer) => this.#drawnSharp.has(layer));
  }

  stats(): Stats {
    if (!this.#streamer) {
      throw failure("usage", "the map is not open, or has been destroyed; await `opened` first");
    }
    return this.#streamer.stats();
  }

  preload(center: Pair): Preload {
    const pin: Pin = { center };
    const progress = (): number => (this.#pins.has(pin) ? this.#progressOf(pin.layer) : 1);
    this.#pins.add(pin);
    return {
      get progress(): number {
        return progress();
      },
      release: (): void => {
        if (this.#pins.delete(pin) && pin.layer) {
          this.#streamer?.remove(pin.layer);
        }
      },
    };
  }

  /** Does a frame's work for one camera, and returns what that draws. */
  follow(camera: unknown, lens: Lens): Quad<Texture>[] {
    const streamer = this.#streamer;
    const layer = this.#layers.get(camera) ?? this.#addLayer(camera);
    if (!streamer || !layer) {
      return [];
    }
    streamer.setView(layer, lens);
    if (layer === this.#layers.values().next().value) {
      for (const pin of this.#pins) {
        pin.layer ??= streamer.preload(layer, lens);
        streamer.setView(pin.layer, centredOn(pin.center, lens));
      }
    }
    // A game may destroy the map when it hears of a failure, so that comes after the frame.
    streamer.update().forEach((error) => queueMicrotask(() => this.#report(error)));
    if (streamer.status(layer).sharp) {
      this.#drawnSharp.add(layer);
    } else {
      this.#drawnSharp.delete(layer);
    }
    return streamer.quads(layer);
  }

  forget(camera: unknown): void {
    const layer = this.#layers.get(camera);
    if (layer) {
      this.#streamer?.remove(layer);
      this.#layers.delete(camera);
      this.#drawnSharp.delete(layer);
    }
  }

  clearTextures(): void {
    this.#streamer?.clearTextures();
    this.#drawnSharp.clear();
  }

  destroy(): void {
    this.#isOver = true;
    this.#streamer?.destroy();
    this.#streamer = undefined;
    this.#map?.destroy();
    this.#layers.clear();
  }

  async #open(source: MapSource): Promise<TileMap> {
    for (let pause = FIRST_RETRY_MS; ; pause = Math.min(2 * pause, LONGEST_RETRY_MS)) {
      try {
        return source instanceof TileMap ? source : await TileMap.open(source, this.#options);
      } catch (error) {
        if ((error as Failure).kind !== "unavailable" || this.#isOver) {
          throw error;
        }
        if (pause === FIRST_RETRY_MS) {
          this.#report(error as Failure);
        }
      }
      await new Promise((resume) => setTimeout(resume, pause));
    }
  }

  #begin(map: TileMap): TileMap {
    if (!this.#isOver) {
      const { budget, allowance, nearest = map.isPixelArt } = this.#options;
      const create = (tile: Tile): Texture => this.#engine.create(tile, nearest);
      this.#streamer = new Streamer({ create, release: this.#engine.release, budget, allowance });
      this.#map = map.compressed("rgba");
      this.failure = undefined;
      map.warnings.forEach((warning) => console.warn(warning));
      if (map.gutter === 0 && !nearest) {
        console.warn("This map has no gutter, so it shows seams when it is zoomed; slice it again, which adds one.");
      }
    }
    return map;
  }

  #addLayer(camera: unknown): Layer | undefined {
    if (!this.#streamer || !this.#map || this.#isOver) {
      return undefined;
    }
    if (!this.textureFormat) {
      const plain = this.#map;
      const wanted = this.#options.compressed;
      this.textureFormat = this.#engine.formats().find((format) => wanted === true || wanted === format) ?? "rgba";
      this.#map = plain.compressed(this.textureFormat);
      plain.destroy();
    }
    try {
      const layer = this.#streamer.add(this.#map);
      this.#streamer.setWrap(layer, this.#options.wrap ?? [false, false]);
      this.#layers.set(camera, layer);
      return layer;
    } catch (error) {
      this.#giveUp(error as Failure);
      return undefined;
    }
  }

  #progressOf(layer: Layer | undefined): number {
    return layer && this.#streamer ? this.#streamer.status(layer).progress : Number(this.#isOver);
  }

  #giveUp(error: Failure): void {
    if (!this.#isOver) {
      this.#isOver = true;
      this.#report(error);
    }
  }

  #report(error: Failure): void {
    this.failure = error;
    (this.#options.onFailure ?? console.error)(error);
  }
}
