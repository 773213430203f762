// The page has one stage, for all its maps and samplers. The first map that is drawn in a frame updates it, and a timer does
// while nothing is drawn.
import type { Stamp } from "./canvas.js";
import type { RawObject } from "./level.js";
import { type Located, type MapPlace, type OpenOptions, type Renewals, TileMap, locate } from "./map.js";
import type { ChunkName } from "./runtime/code.js";
import { isLoaded, start } from "./runtime/index.js";
import type { Outline, Path } from "./solid.js";
import type { Stats } from "./streamer.js";
import { TextureTable, type Tile } from "./textures.js";
import { type Failure, failure } from "./values.js";
import { type RawMap, RawStage } from "./wasm/bindings.js";

/** A URL, a `File` or a `Blob`; or a map that is open, such as a canvas's. */
export type MapSource = MapPlace | TileMap;

/** @internal An engine's texture. */
export interface Uploaded {
  id: number;
  destroy(): void;
}

/** @internal */
export type StageEvent =
  | { kind: "opened" | "loaded" }
  | { kind: "failed"; value: Failure }
  | { kind: "warning"; value: string }
  | { kind: "region"; value: { read: number; answer: Stamp | Failure } }
  | { kind: "entered"; value: RawObject }
  | { kind: "left"; value: string }
  | { kind: "found"; value: { search: number; answer: RawObject[] | Failure } }
  | { kind: "outlineAdded"; value: Outline }
  | { kind: "outlineRemoved" | "pathCut"; value: number }
  | { kind: "path"; value: { search: number; answer: Path | Failure } };

/** @internal A map of the stage. */
export interface Member {
  /** The milliseconds that it asks for, if it does. */
  allowance?: number;
  /** Called once it has its place. */
  joined(raw: RawStage, id: number): void;
  hear(event: StageEvent): void;
  /** Makes a texture, if the device is its own. */
  upload?(tile: Tile, device: number): Uploaded | undefined;
  /** Called after an update that no drawing follows. */
  updated?(): void;
}

const DEFAULT_ALLOWANCE = 1.5;
/** The least milliseconds between the timer's updates: after a frame, when the next is likely to come first, and otherwise. */
const PAUSE_AFTER_FRAME = 100;
const PAUSE = 12;
/** The least milliseconds between looks for a patch, as a stale cache may go on giving the old version. */
const PAUSE_BETWEEN_RELOADS = 4000;

class Stage {
  readonly textures = new TextureTable((tile, device) => this.#upload(tile, device));
  readonly #members = new Map<Member, number | undefined>();
  /** The sources that the game has opened itself. */
  readonly #opened = new WeakMap<Member, TileMap>();
  /** Where the others lie. */
  readonly places = new WeakMap<Member, Located>();
  readonly #blobKeys = new WeakMap<Blob, number>();
  #blobsMet = 0;
  #raw: RawStage | undefined;
  #budget: number | undefined;
  #timer: { handle: number; due: number } | undefined;
  #drewAt = -Infinity;
  #isInFrame = false;
  #reloadsAt = -Infinity;

  get raw(): RawStage | undefined {
    return this.#raw;
  }

  /** A URL's map joins once the WebAssembly has started, and an open one at once, unless it must wait for `chunks`. */
  add(member: Member, source: MapSource, options: OpenOptions, chunks: ChunkName[] = []): void {
    this.#members.set(member, undefined);
    if (source instanceof TileMap) {
      this.#opened.set(member, source);
    }
    // The game may destroy its TileMap meanwhile.
    const open = source instanceof TileMap ? source.handle.raw.clone() : undefined;
    if (open && chunks.every(isLoaded)) {
      return this.#seat(member, this.#begin().add_map(open));
    }
    const join = async (): Promise<void> => {
      if (!open) {
        this.places.set(member, await locate(source as MapPlace, options));
      }
      await start(...chunks);
      if (this.#members.has(member)) {
        this.#seat(member, this.#addPlace(open ?? (this.places.get(member) as Located)));
      }
    };
    join().catch((error: Failure) => member.hear({ kind: "failed", value: failure(error.kind ?? "usage", error.message) }));
  }

  remove(member: Member): void {
    const id = this.#members.get(member);
    this.#members.delete(member);
    if (id !== undefined) {
      this.#raw?.remove(id);
      this.#setAllowance();
      // Its textures and downloads go now, although nothing may be drawn again.
      queueMicrotask(() => this.#update());
    }
  }

  setBudget(bytes: number | undefined): void {
    this.#budget = bytes;
    this.#raw?.set_budget(bytes);
    this.wake();
  }

  /** Brings a map that is about to be drawn up to date. */
  prepare(id: number): void {
    if (this.#isInFrame) {
      this.#raw?.catch_up(id);
      return this.wake();
    }
    // A frame is one task of the page's, and a microtask runs when that has ended.
    this.#isInFrame = true;
    queueMicrotask(() => (this.#isInFrame = false));
    this.#drewAt = performance.now();
    this.#update();
  }

  /** After a lost context. */
  clearTextures(): void {
    this.#raw?.clear_textures();
    this.#destroyReleased();
    this.wake();
  }

  /** Makes sure that an update follows if there is anything to do. */
  wake(): void {
    const now = performance.now();
    const soonest = Math.max(this.#drewAt + PAUSE_AFTER_FRAME, now + PAUSE);
    if (this.#timer && this.#timer.due <= soonest) {
      return;
    }
    const wait = this.#raw?.next_update();
    if (wait !== undefined) {
      const due = Math.max(soonest, now + wait);
      clearTimeout(this.#timer?.handle);
      this.#timer = { handle: setTimeout(() => this.#tick(), due - now), due };
    }
  }

  #begin(): RawStage {
    if (!this.#raw) {
      this.#raw = new RawStage(this.textures);
      this.#raw.set_budget(this.#budget);
      // From the Vite plug-in.
      globalThis.addEventListener?.("vastmap:sliced", () => this.reload());
    }
    return this.#raw;
  }

  /** Opens these again, and all that the game has opened itself, since one's canvas may be over another. */
  reload(members: Member[] = [...this.#members.keys()]): void {
    const round: Renewals = new Map();
    for (const [member, id] of this.#members) {
      const opened = this.#opened.get(member);
      if (id !== undefined && opened) {
        opened.renew(round).then(
          (version) => {
            if (version) {
              this.#raw?.renew(id, version);
              this.wake();
            }
          },
          (error: Failure) => this.#members.has(member) && member.hear({ kind: "failed", value: error }),
        );
      } else if (id !== undefined && members.includes(member)) {
        this.#raw?.reload(id);
      }
    }
    this.wake();
  }

  #reloadSoon(): void {
    const now = performance.now();
    if (this.#reloadsAt <= now) {
      this.#reloadsAt = Math.max(now + PAUSE, this.#reloadsAt + PAUSE_BETWEEN_RELOADS);
      setTimeout(() => this.reload([]), this.#reloadsAt - now);
    }
  }

  #addPlace(place: RawMap | Located): number {
    const raw = this.#begin();
    if (place instanceof Blob) {
      return raw.add_blob(this.#keyOf(place), place);
    }
    return Array.isArray(place) ? raw.add_url(...place) : raw.add_map(place);
  }

  #keyOf(blob: Blob): number {
    const key = this.#blobKeys.get(blob) ?? ++this.#blobsMet;
    this.#blobKeys.set(blob, key);
    return key;
  }

  #seat(member: Member, id: number): void {
    this.#members.set(member, id);
    member.joined(this.#begin(), id);
    this.#setAllowance();
    this.wake();
  }

  #setAllowance(): void {
    const asked = [...this.#members.keys()].flatMap((member) => member.allowance ?? []);
    this.#raw?.set_allowance(asked.length > 0 ? Math.max(...asked) : DEFAULT_ALLOWANCE);
  }

  #tick(): void {
    this.#update();
    for (const member of [...this.#members.keys()]) {
      member.updated?.();
    }
  }

  #update(): void {
    clearTimeout(this.#timer?.handle);
    this.#timer = undefined;
    const events = (this.#raw?.update() ?? []) as (StageEvent & { map: number })[];
    this.#destroyReleased();
    for (const event of events) {
      if (event.kind === "failed" && event.value.kind === "replaced") {
        this.#reloadSoon();
      }
      // A game may destroy a map when it hears of it, so that comes after the frame.
      queueMicrotask(() => [...this.#members].find(([, id]) => id === event.map)?.[0].hear(event));
    }
    this.wake();
  }

  #destroyReleased(): void {
    this.textures.takeReleased().forEach((texture) => texture.destroy());
  }

  #upload(tile: Tile, device: number): Uploaded {
    for (const member of this.#members.keys()) {
      const texture = member.upload?.(tile, device);
      if (texture) {
        return texture;
      }
    }
    // A sampler's map has a top tile like any other, which nothing draws.
    return { id: 0, destroy: () => {} };
  }
}

/** @internal */
export const stage = new Stage();

let devices = 0;

/** @internal Maps share textures only if they have the same one. Zero is for those that are never drawn. */
export function newDevice(): number {
  return ++devices;
}

/**
 * Sets the most bytes that all the page's `VastMap`s and `Sampler`s take together. The default, which `undefined` brings back, is
 * 128 MiB, or what the largest of their own budgets needs.
 */
export function setBudget(bytes: number | undefined): void {
  stage.setBudget(bytes);
}

/** Memory, counts and totals for all the page's `VastMap`s and `Sampler`s, once there has been one. */
export function totalStats(): Stats | undefined {
  return stage.raw?.stats() as Stats | undefined;
}
