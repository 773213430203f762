import type { Stamp } from "./canvas.js";
import { Pictures } from "./pictures.js";
import { isLoaded, start } from "./runtime/index.js";
import { type StageEvent, stage } from "./stage.js";
import { type Failure, type Pair, type Rect, failure, numbersOfRect } from "./values.js";
import type { RawStage } from "./wasm/bindings.js";

/** A colour is `#rrggbb` or `#rrggbbaa`, a place is a pair of map pixels, and another object is its id. */
export type Property = null | boolean | number | string | Property[] | { [name: string]: Property };

/** An entity or a shape of a level. Its places are map pixels. */
export interface MapObject {
  /** No other object of the map has it, and it stays the same over a patch. */
  id: string;
  name: string;
  /** Tiled's class, or LDtk's entity. */
  class: string;
  /** Its layer's path. */
  layer: string;
  shape: "point" | "rectangle" | "ellipse" | "capsule" | "polygon" | "polyline" | "tile" | "text";
  /** The upright rectangle around its points. */
  bounds: Rect;
  /** A point, a polygon's or a line's points, or else its box's corners, clockwise from the top left. */
  points: Pair[];
  /** Whether it is switched on in the editor. */
  visible: boolean;
  /** The tileset and the number of its picture. */
  tile: { tileset: string; id: number } | null;
  /** That picture, flipped as in the editor, to be stretched over its box. Objects with the same pixels share a canvas. */
  readonly image: HTMLCanvasElement | undefined;
  /** With those of its template, its tile and its class. */
  properties: Record<string, Property>;
}

/** A cut-out that an actor passes behind and before. Its places are map pixels. */
export interface Prop {
  /** It stays the same over a patch. */
  id: number;
  bounds: Rect;
  /** The y at which it stands. An actor whose feet are above that is behind it. */
  foot: number;
  /** Whether it lies on the ground, under every actor, as an animated tile does. */
  isFlat: boolean;
  /** Its layer's path. */
  layer: string;
  /** The id of the editor's object that it shows, if it is one. */
  object: string | undefined;
}

/** What objects are looked for by. */
export type ObjectQuery = { name: string } | { class: string } | { id: string };

/** How a game hears of a level's objects. */
export interface LevelOptions {
  /** An object has come near a camera's view: spawn it. It does not come again until it has left. */
  onEnter?(object: MapObject): void;
  /** The very object that had entered is far from every camera now, or a patch has changed or removed it. */
  onLeave?(object: MapObject): void;
  /** An object enters within this many map pixels of a view, and leaves beyond twice that. The default is 256. */
  objectMargin?: number;
}

/** The objects and props of an engine's `VastMap`. Rectangles are in map pixels. */
export interface MapLevel {
  /** Those that have entered and not left. */
  readonly objects: MapObject[];
  /** Looks for objects anywhere on the map, which need not be open yet. It is rejected if they cannot be read. */
  find(query: ObjectQuery): Promise<MapObject[]>;
  /** The props around the cameras that have something visible in a rectangle, the topmost first. */
  propsIn(area: Rect): Prop[];
  /** Fades the props that hide an actor, whose feet are at its rectangle's bottom. Call it on each frame; they come back by themselves. */
  fadeProps(actor: Rect, alpha: number): void;
  /** Takes a prop away for good. */
  removeProp(id: number): void;
  /** Which props were removed. It may throw until the map is open. */
  saveProps(): Uint8Array;
  /** Makes just the props of a save be removed, on any version of the map. A save that is refused is a failure of the map's. */
  restoreProps(save: Uint8Array): void;
}

/** @internal As the WebAssembly gives it. */
export type RawObject = Omit<MapObject, "image"> & { image: Stamp | undefined };

type Seat = [raw: RawStage, id: number];
type Answer = RawObject[] | Failure;

/** @internal */
export class Level implements MapLevel {
  readonly #options: LevelOptions;
  readonly #near = new Map<string, MapObject>();
  readonly #searches = new Map<number, (answer: Answer) => void>();
  /** What was asked before the WebAssembly had started. */
  readonly #orders: (() => void)[] = [];
  readonly #pictures = new Pictures();
  #seat: Seat | undefined;
  #end: Failure | undefined;

  constructor(options: LevelOptions) {
    this.#options = options;
  }

  get objects(): MapObject[] {
    return [...this.#near.values()];
  }

  async find(query: ObjectQuery): Promise<MapObject[]> {
    const [key, value] = (typeof query === "object" && Object.entries(query)[0]) || [];
    if (!key) {
      throw failure("usage", 'say what to find objects by, as in `find({ name: "start" })`');
    }
    await start("levels");
    if (!this.#seat && !this.#end) {
      await new Promise<void>((resolve) => this.#orders.push(resolve));
    }
    if (!this.#seat) {
      throw this.#end;
    }
    const search = this.#seat[0].find(this.#seat[1], key, String(value));
    stage.wake();
    const answer = await new Promise<Answer>((resolve) => this.#searches.set(search, resolve));
    this.#searches.delete(search);
    if (answer instanceof Error) {
      throw answer;
    }
    return answer.map((object) => this.#finish(object));
  }

  propsIn(area: Rect): Prop[] {
    return this.#seat && isLoaded("levels") ? (this.#seat[0].props_in(this.#seat[1], numbersOfRect(area)) as Prop[]) : [];
  }

  fadeProps(actor: Rect, alpha: number): void {
    if (isLoaded("levels")) {
      this.#seat?.[0].fade_props(this.#seat[1], numbersOfRect(actor), alpha);
      stage.wake();
    }
  }

  removeProp(prop: number): void {
    this.#order((raw, id) => raw.remove_prop(id, prop));
  }

  saveProps(): Uint8Array {
    if (!this.#seat || this.#orders.length > 0) {
      throw failure("usage", "the map is not open, or has been destroyed; await `opened` first");
    }
    // Without that code, no prop has been touched.
    return isLoaded("levels") ? this.#seat[0].save_props(this.#seat[1]) : new Uint8Array();
  }

  restoreProps(save: Uint8Array): void {
    const copy = save.slice();
    this.#order((raw, id) => raw.restore_props(id, copy));
  }

  joined(raw: RawStage, id: number): void {
    this.#seat = [raw, id];
    if (this.#options.objectMargin !== undefined) {
      raw.set_object_margin(id, this.#options.objectMargin);
    }
    this.resume();
  }

  /** Goes on with what has waited for the map or for the code. */
  resume(): void {
    this.#orders.splice(0).forEach((order) => order());
  }

  hear(event: StageEvent): void {
    if (event.kind === "entered") {
      const object = this.#finish(event.value);
      this.#near.set(object.id, object);
      this.#options.onEnter?.(object);
    } else if (event.kind === "left") {
      const object = this.#near.get(event.value) as MapObject;
      this.#near.delete(event.value);
      this.#options.onLeave?.(object);
    } else if (event.kind === "found") {
      this.#searches.get(event.value.search)?.(event.value.answer);
    }
  }

  /** The map has left the stage, or will never join it. */
  end(reason: Failure): void {
    this.#seat = undefined;
    this.#end = reason;
    this.#near.clear();
    this.resume();
    this.#searches.forEach((resolve) => resolve(reason));
  }

  #finish({ image, ...object }: RawObject): MapObject {
    const pictures = this.#pictures;
    return {
      ...object,
      get image(): HTMLCanvasElement | undefined {
        return image && pictures.canvasOf(image);
      },
    };
  }

  #order(order: (...seat: Seat) => void): void {
    if (this.#seat && isLoaded("levels")) {
      this.resume();
      order(...this.#seat);
      stage.wake();
    } else if (!this.#end) {
      this.#orders.push(() => this.#order(order));
      // If the code does not come now, it does when a level opens.
      start("levels").then(() => this.#seat && this.resume(), () => {});
    }
  }
}
