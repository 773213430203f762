import { type DownloadOptions, download } from "./download.js";
import { Handle } from "./runtime/handle.js";
import { start } from "./runtime/index.js";
import { type Pair, type Rect, type Wrap, failure } from "./values.js";
import { RawMap } from "./wasm/bindings.js";

/** How a tile's data holds its texels: RGBA8, or 16 bytes for each block of 4×4. */
export type TextureFormat = "rgba" | "bc7" | "astc";

/** How a map is fetched. */
export interface OpenOptions {
  /** Sent with every request. */
  headers?: Record<string, string>;
}

/** A URL, or a `.pmtiles` archive as a `File` or a `Blob`. */
export type MapPlace = string | URL | Blob;

/** @internal The latest version of each map, in one look for patches. */
export type Renewals = Map<TileMap, Promise<RawMap | undefined>>;

/** @internal A blob, or else a URL's folder, its last name, and the headers' names and values in turn. */
export type Located = Blob | [string, string, string[]];

const SIGNATURE = "PMTiles";

async function blobAt(url: string): Promise<Blob> {
  try {
    return await (await fetch(url)).blob();
  } catch {
    throw failure("notFound", `${url.slice(0, 80)}: it has been revoked, or the page's policy forbids it; give the Blob or the File itself`);
  }
}

async function archiveIn(blob: Blob & { name?: string }): Promise<Blob> {
  // One that cannot be read says why when it is opened.
  if ((await blob.slice(0, SIGNATURE.length).text().catch(() => SIGNATURE)) !== SIGNATURE) {
    throw failure("unsupported", `${blob.name ?? "the blob"}: this is not a .pmtiles archive; make one with \`vastmap slice PICTURE -o map.pmtiles\``);
  }
  return blob;
}

/** @internal */
export async function locate(place: MapPlace, { headers = {} }: OpenOptions): Promise<Located> {
  if (!place) {
    throw failure("usage", "no map was given; give a URL, a File or a Blob");
  }
  if (place instanceof Blob) {
    return archiveIn(place);
  }
  const { href, protocol, host, pathname, search } = new URL(place, globalThis.document?.baseURI ?? location.href);
  if (protocol === "blob:" || protocol === "data:") {
    return archiveIn(await blobAt(href));
  }
  const cut = pathname.lastIndexOf("/") + 1;
  return [`${protocol}//${host}${pathname.slice(0, cut)}${search}`, decodeURIComponent(pathname.slice(cut)), Object.entries(headers).flat()];
}

/** An open map. All that show the same one share their textures. */
export class TileMap {
  /** In pixels. */
  declare readonly width: number;
  /** In pixels. */
  declare readonly height: number;
  /** The side of every texture. */
  declare readonly tileSize: number;
  /** The texels on each side of a tile that belong to its neighbours. Filtering shows seams without one. */
  declare readonly gutter: number;
  /** Level 0 is full resolution, and each further one is half the last. */
  declare readonly levels: number;
  /** The pixel at which the (0, 0) of Tiled or LDtk lies. It moves when a level grows to the left or up. */
  declare readonly origin: Pair;
  /** Whether it was sliced with the nearest filter. */
  declare readonly isPixelArt: boolean;
  /** Whether it was sliced as data, whose values are not colours. */
  declare readonly isData: boolean;
  /** The names of the further pictures that arrive with each tile, such as `normal`. */
  declare readonly channels: readonly string[];
  /** How many objects it has. */
  declare readonly objectCount: number;
  /** How many props it has. */
  declare readonly propCount: number;
  /** Whether it was sliced with solid ground. */
  declare readonly hasSolid: boolean;
  /** What had to be assumed to open another tool's tiles. */
  declare readonly warnings: readonly string[];
  /**
   * Whether it repeats without end in x and in y, for its samplers, its canvas and the canvases that are then made from it. A
   * `VastMap` takes it as its default, and sets it from its `wrap` option.
   */
  wrap: Wrap = [false, false];
  /** @internal */
  readonly handle: Handle<RawMap>;
  /** Gives its next version, if there is one. */
  #reopen: ((round: Renewals) => Promise<RawMap | undefined>) | undefined;
  #timesRenewed = 0;

  /** @internal */
  constructor(raw: RawMap) {
    this.handle = new Handle(raw, "map");
    Object.assign(this, raw.facts());
  }

  /** Opens a folder of tiles, or a `.pmtiles` or `.dzi` file. The URL may be relative to the page. */
  static async open(source: MapPlace, options: OpenOptions = {}): Promise<TileMap> {
    const place = await locate(source, options);
    await start();
    const map = new TileMap(await (place instanceof Blob ? RawMap.from_blob(place) : RawMap.open(...place)));
    return map.foundAt(place);
  }

  /** @internal */
  foundAt(place: Located | undefined): this {
    if (Array.isArray(place)) {
      this.#reopen = async () => {
        const latest = await RawMap.open(...place);
        return this.handle.isFreed || latest.supersedes(this.handle.raw) ? latest : undefined;
      };
    }
    return this;
  }

  /** @internal `derive` makes its next version from each new one of `base`. */
  derivedFrom(base: TileMap, derive: (version: RawMap) => RawMap | undefined): this {
    let seen = base.#timesRenewed;
    this.wrap = base.wrap;
    this.#reopen = async (round) => {
      const version = await base.renew(round);
      if (!version || seen === base.#timesRenewed) {
        return undefined;
      }
      seen = base.#timesRenewed;
      return derive(version);
    };
    return this;
  }

  /** @internal Becomes its latest version, and gives that. */
  renew(round: Renewals): Promise<RawMap | undefined> {
    const renewal = round.get(this) ?? this.#adoptLatest(round);
    round.set(this, renewal);
    return renewal;
  }

  /** Opens a PMTiles archive that is in memory. */
  static fromBytes(bytes: Uint8Array): Promise<TileMap> {
    return TileMap.open(new Blob([bytes as Uint8Array<ArrayBuffer>]));
  }

  /**
   * Fetches all that lies in a region, or else the whole map, into the cache: the tiles of every level, objects, props and solid ground.
   * It is rejected if that does not fit, or cannot be kept.
   */
  download(region: Rect = { x: 0, y: 0, width: this.width, height: this.height }, options: DownloadOptions = {}): Promise<void> {
    return download(this.handle, region, options);
  }

  /** A separate map with the same tiles, which are compressed to `format` as they load. */
  compressed(format: TextureFormat): TileMap {
    return new TileMap(this.handle.raw.compressed(format)).derivedFrom(this, (version) => version.compressed(format));
  }

  /** Frees it now, and not when it is collected. Its layers and samplers go on. */
  destroy(): void {
    this.handle.free();
  }

  async #adoptLatest(round: Renewals): Promise<RawMap | undefined> {
    const next = await this.#reopen?.(round);
    this.#timesRenewed += Number(!!next);
    // What shows a destroyed map goes on following it.
    if (this.handle.isFreed) {
      return next;
    }
    if (next) {
      this.handle.replace(next);
      Object.assign(this, next.facts());
    }
    return this.handle.raw.clone();
  }
}
