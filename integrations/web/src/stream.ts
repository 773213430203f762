import { Level, type LevelOptions } from "./level.js";
import { type OpenOptions, type TextureFormat, TileMap } from "./map.js";
import { Solid, type SolidOptions } from "./solid.js";
import { type MapSource, type Member, type StageEvent, type Uploaded, stage } from "./stage.js";
import type { Stats } from "./streamer.js";
import type { PropQuad, Quad, Tile } from "./textures.js";
import { type Failure, type Pair, type Rect, type Wrap, failure, numbersOfRect } from "./values.js";
import type { RawStage } from "./wasm/bindings.js";

/** How an engine's `VastMap` shows its map. */
export interface MapOptions extends OpenOptions, LevelOptions, SolidOptions {
  /** The most bytes of the page's budget that its tiles take. */
  budget?: number;
  /** Whether it repeats without end in x and in y. By default that is the `TileMap`'s own `wrap`. */
  wrap?: Wrap;
  /** Whether it is drawn with hard pixel edges. By default, a map that was sliced with the nearest filter is. */
  nearest?: boolean;
  /** `true` takes a compressed format that the device has. That, or one that is named, falls back to RGBA. */
  compressed?: boolean | TextureFormat;
  /**
   * The milliseconds that a frame may spend on uploads, and each 60th of a second on decoding, for all maps together. The largest
   * counts, and the default is 1.5.
   */
  allowance?: number;
  /** Hears of each failure, in place of the console. */
  onFailure?(failure: Failure): void;
  /** For a program that draws on demand: called when drawing again would show something new. */
  onChange?(): void;
}

/** A destination that is kept loaded. */
export interface Preload {
  /** The share of its tiles that are loaded or have failed for good. It reaches 1 also when the budget has no room for more. */
  readonly progress: number;
  /** Lets its tiles go, once the camera is there. */
  release(): void;
}

/** The state of an engine's `VastMap`. */
export interface MapStream {
  /** The map. It is rejected if opening fails for good; a failure that may pass is tried again. */
  readonly opened: Promise<TileMap>;
  /** The version that is shown now, which is another after a patch. */
  readonly map: TileMap | undefined;
  /** The share of the tiles in view that are loaded or have failed for good. It is 1 if the map cannot be shown. */
  readonly progress: number;
  /** Whether every camera had all its tiles when it last drew. */
  readonly isSharp: boolean;
  /** The last failure. */
  readonly failure: Failure | undefined;
  /** What its textures are, once it is open. */
  readonly textureFormat: TextureFormat | undefined;
  /** Resolves once nothing is left to wait for where the next frame draws it: at the start, or after a teleport. */
  loaded(): Promise<void>;
  /** Keeps what the camera would see around a map point loaded. The map need not be on the stage. */
  preload(center: Pair): Preload;
  /** Opens its URL again, to look for a patch. */
  reload(): void;
  /** Its memory and its loads, with the page's totals. It throws until the map is open. */
  stats(): Stats;
}

/** @internal The matrix from a map's pixels to the physical pixels of a viewport. */
export interface Lens {
  matrix: number[];
  viewport: Pair;
}

/** @internal A renderer, as far as textures go. */
export interface Device<Texture> {
  id: number;
  formats(): TextureFormat[];
  upload(tile: Tile): Texture;
}

/** @internal What an engine's node does for its stream. */
export interface Host {
  /** How the screen would see it. */
  screenLens(): Lens;
  opened(map: TileMap): void;
}

/** @internal What one camera is to draw: the ground, and the props from the bottom up. */
export interface Drawing<Texture> {
  quads: Quad<Texture>[];
  props: PropQuad<Texture>[];
}

/** One camera, or one render target. */
interface Sight {
  id: number;
  lens: Lens;
  usedAt: number;
  /** What it last drew, and whether that was sharp. */
  quads?: Float64Array;
  props?: Float64Array;
  isSharp: boolean;
}

/** Nothing tells when a camera is gone, so one is forgotten when it has had all its tiles and only others draw for this long. */
const FORGOTTEN_AFTER_MS = 500;

const nextFrame = (): Promise<number> => new Promise(requestAnimationFrame);

function differ(now: Float64Array, before: ArrayLike<number> = []): boolean {
  return now.length !== before.length || now.some((number, index) => number !== before[index]);
}

/** @internal One map of the page's stage, as an engine draws it. */
export class Stream<Texture extends Uploaded> implements MapStream, Member {
  readonly opened: Promise<TileMap>;
  readonly allowance: number | undefined;
  readonly level: Level;
  readonly solid: Solid;
  map: TileMap | undefined;
  failure: Failure | undefined;
  readonly #source: MapSource;
  readonly #options: MapOptions;
  readonly #host: Host;
  readonly #sights = new Map<unknown, Sight>();
  readonly #pins = new Map<object, { center: Pair; id?: number }>();
  #device: Device<Texture>;
  #seat: [RawStage, number] | undefined;
  #opening!: { resolve(map: TileMap): void; reject(error: Failure): void };
  #waiting: (() => void)[] = [];
  /** Whether it has been drawn, or has had the time to be. Until then its cameras are not known. */
  #isPlaced = false;
  #isOver = false;
  #sightsMade = 0;

  constructor(source: MapSource, options: MapOptions, device: Device<Texture>, host: Host) {
    this.#source = source;
    this.#options = options;
    this.#device = device;
    this.#host = host;
    this.allowance = options.allowance;
    this.level = new Level(options);
    this.solid = new Solid(options);
    this.opened = new Promise((resolve, reject) => (this.#opening = { resolve, reject }));
    // The failure is reported anyway.
    this.opened.catch(() => {});
    if (source instanceof TileMap) {
      source.wrap = options.wrap ?? source.wrap;
    }
    stage.add(this, source, options);
    this.#awaitPlace();
  }

  get progress(): number {
    return this.#seat && this.#isPlaced ? this.#seat[0].progress(this.#seat[1]) : Number(this.#isOver);
  }

  get isSharp(): boolean {
    return this.#sights.size > 0 && [...this.#sights.values()].every((sight) => sight.isSharp);
  }

  get textureFormat(): TextureFormat | undefined {
    return this.#seat?.[0].texture_format(this.#seat[1]) as TextureFormat | undefined;
  }

  async loaded(): Promise<void> {
    // The engine tells where its cameras are only as it draws.
    await nextFrame();
    await nextFrame();
    if (!this.#isOver) {
      this.#change((raw, id) => raw.expect_loaded(id));
      await new Promise<void>((resolve) => this.#waiting.push(resolve));
    }
  }

  preload(center: Pair): Preload {
    const progress = (): number => {
      const pin = this.#pins.get(preload);
      return pin?.id === undefined ? Number(!pin || this.#isOver) : (stage.raw?.preload_progress(pin.id) ?? 1);
    };
    const preload = {
      get progress(): number {
        return progress();
      },
      release: (): void => this.#release(preload),
    };
    this.#pins.set(preload, { center });
    this.#startPins();
    return preload;
  }

  reload(): void {
    stage.reload([this]);
  }

  stats(): Stats {
    if (!this.#seat || !this.map) {
      throw failure("usage", "the map is not open, or has been destroyed; await `opened` first");
    }
    return this.#seat[0].stats(this.#seat[1]) as Stats;
  }

  setDevice(device: Device<Texture>): void {
    this.#device = device;
    const { compressed, nearest } = this.#options;
    const format = device.formats().find((known) => compressed === true || compressed === known) ?? "rgba";
    this.#change((raw, id) => raw.set_textures(id, device.id, format, nearest));
  }

  setCrop(crop: Rect | undefined): void {
    this.#change((raw, id) => raw.set_crop(id, crop ? numbersOfRect(crop) : new Float64Array()));
  }

  /** Tells the stage how one camera sees it now, and returns what that is to draw. */
  follow(camera: unknown, lens: Lens): Drawing<Texture> {
    const sight = this.#sights.get(camera) ?? { id: ++this.#sightsMade, lens, usedAt: 0, isSharp: false };
    this.#sights.set(camera, Object.assign(sight, { lens, usedAt: performance.now() }));
    this.#isPlaced = true;
    if (!this.#seat) {
      return { quads: [], props: [] };
    }
    const [raw, id] = this.#seat;
    this.#forgetUnusedSights(sight.usedAt);
    this.#sendSights(raw, id);
    stage.prepare(id);
    sight.quads = raw.quads(id, sight.id);
    sight.props = raw.props(id, sight.id);
    sight.isSharp = !!this.map && raw.is_sharp(id, sight.id);
    return { quads: stage.textures.quadsOf(sight.quads), props: stage.textures.propsOf(sight.props) } as Drawing<Texture>;
  }

  /** Whether a camera is still followed. */
  follows(camera: unknown): boolean {
    return this.#sights.has(camera);
  }

  destroy(): void {
    [...this.#pins.keys()].forEach((preload) => this.#release(preload));
    this.#seat = undefined;
    this.#sights.clear();
    this.#end(failure("cancelled", "the map was destroyed"));
    stage.remove(this);
  }

  joined(raw: RawStage, id: number): void {
    this.#seat = [raw, id];
    raw.set_budgets(id, this.#options.budget, undefined);
    raw.set_wrap(id, ...this.#wrap());
    this.#sendSights(raw, id);
    this.setDevice(this.#device);
    this.#startPins();
    this.level.joined(raw, id);
    this.solid.joined(raw, id);
  }

  upload(tile: Tile, device: number): Texture | undefined {
    return device === this.#device.id ? this.#device.upload(tile) : undefined;
  }

  hear(event: StageEvent): void {
    if (event.kind === "opened") {
      this.#takeUpMap();
    } else if (event.kind === "loaded") {
      this.#waiting.splice(0).forEach((resolve) => resolve());
    } else if (event.kind === "warning") {
      console.warn(`vastmap: ${event.value}`);
    } else if (event.kind === "failed") {
      this.#report(event.value);
    } else {
      this.level.hear(event);
      this.solid.hear(event);
    }
  }

  updated(): void {
    const [raw, map] = this.#seat ?? [];
    if (!this.#options.onChange || !raw || map === undefined) {
      return;
    }
    const isOutdated = ({ id, quads, props }: Sight): boolean => differ(raw.quads(map, id), quads) || differ(raw.props(map, id), props);
    if ([...this.#sights.values()].some(isOutdated)) {
      this.#options.onChange();
    }
  }

  #wrap(): Wrap {
    return this.#options.wrap ?? (this.#source instanceof TileMap ? this.#source.wrap : [false, false]);
  }

  #awaitPlace(): void {
    this.#isPlaced = false;
    void nextFrame().then(nextFrame).then(() => (this.#isPlaced = true));
  }

  #takeUpMap(): void {
    if (!this.map) {
      // An anchor or a flip moves it now that its size is known, so what was found loaded so far does not count.
      this.#awaitPlace();
      this.#waiting.splice(0).forEach((resolve) => void this.loaded().then(resolve));
    }
    const opened = this.#source instanceof TileMap ? undefined : this.#seat?.[0].map(this.#seat[1]);
    this.map = opened ? Object.assign(new TileMap(opened).foundAt(stage.places.get(this)), { wrap: this.#wrap() }) : (this.#source as TileMap);
    this.failure = undefined;
    this.level.resume();
    this.#host.opened(this.map);
    this.#opening.resolve(this.map);
  }

  #report(error: Failure): void {
    this.failure = error;
    if (!this.#seat) {
      this.#end(error);
    } else if (error.kind !== "unavailable") {
      this.#opening.reject(error);
    }
    (this.#options.onFailure ?? console.error)(error);
  }

  #end(error: Failure): void {
    this.#isOver = true;
    this.level.end(error);
    this.solid.end(error);
    this.#opening.reject(error);
    this.#waiting.splice(0).forEach((resolve) => resolve());
  }

  #sendSights(raw: RawStage, id: number): void {
    const numbers = [...this.#sights.values()].flatMap((sight) => [sight.id, ...sight.lens.matrix, ...sight.lens.viewport]);
    raw.set_cameras(id, Float64Array.from(numbers));
  }

  #forgetUnusedSights(now: number): void {
    const isLoading = this.#sights.size > 1 && this.progress < 1;
    for (const [camera, sight] of this.#sights) {
      if (isLoading) {
        sight.usedAt = now;
      } else if (now - sight.usedAt > FORGOTTEN_AFTER_MS) {
        this.#sights.delete(camera);
      }
    }
  }

  #startPins(): void {
    for (const pin of this.#pins.values()) {
      this.#change((raw, id) => {
        const { matrix, viewport } = this.#host.screenLens();
        raw.set_stand_in(id, Float64Array.of(...matrix, ...viewport));
        pin.id ??= raw.preload(id, ...pin.center);
      });
    }
  }

  #release(preload: object): void {
    const pin = this.#pins.get(preload)?.id;
    this.#pins.delete(preload);
    if (pin !== undefined) {
      this.#change((raw) => raw.remove_preload(pin));
    }
  }

  #change(change: (raw: RawStage, id: number) => void): void {
    if (this.#seat) {
      change(...this.#seat);
      stage.wake();
    }
  }
}
