import {
  BLEND_MODES,
  type ColorSource,
  Container,
  type DisplayObject,
  type IDestroyOptions,
  type IPointData,
  ObservablePoint,
  type Renderer,
} from "pixi7";

import type { MapLevel } from "./level.js";
import { screenLens, targetLens } from "./pixi7/lens.js";
import { type Pixi7Texture, devices } from "./pixi7/textures.js";
import { type MakeShader, Views } from "./pixi7/views.js";
import { Sizing, isOnMap } from "./sizing.js";
import type { MapSolid } from "./solid.js";
import type { MapSource } from "./stage.js";
import { type MapOptions, type MapStream, Stream } from "./stream.js";
import { failure } from "./values.js";

export type { MakeShader };

/** How a `VastMap` shows its map in PixiJS 7. */
export interface PixiMapOptions extends MapOptions {
  /** Draws each tile and prop as a Mesh with a shader of yours, which gets its channels. */
  shader?: MakeShader;
}

/** Its bounds are the map's, whatever tiles it has. */
class Ground extends Container {
  size = { width: 0, height: 0 };

  override calculateBounds(): void {
    this._bounds.clear();
    this._bounds.addFrame(this.transform, 0, 0, this.size.width, this.size.height);
    this._bounds.updateID = this._boundsID;
  }
}

/**
 * A streamed map for PixiJS 7 on WebGL, one unit to a pixel from its top left. It has a size, an anchor, bounds and hits as a Sprite
 * does, and loads what each render target shows of it through its masks. Children that you add are drawn on it, and among its
 * props by their `zIndex`: give an actor the y of its feet.
 */
export class VastMap extends Container {
  /** What its colours are multiplied by. */
  tint: ColorSource = 0xffffff;
  /** How it meets what is under it. */
  blendMode = BLEND_MODES.NORMAL;
  readonly #stream: Stream<Pixi7Texture>;
  readonly #ground = this.addChild(Object.assign(new Ground(), { eventMode: "none" as const, zIndex: -Number.MAX_VALUE }));
  readonly #views: Views;
  readonly #anchor = new ObservablePoint(() => this.#frame(), this);
  readonly #sizing = new Sizing(this.scale);
  #renderer: Renderer | undefined;

  /** It is opened in the background. */
  constructor(source: MapSource, options: PixiMapOptions = {}) {
    super();
    this.#views = new Views(this, this.#ground, options.shader);
    this.#stream = new Stream(source, options, devices.likely(), {
      screenLens: () => screenLens(this.#ground, this.#renderer ?? devices.likely().renderer),
      opened: (map) => {
        this.#sizing.take(map);
        this.#ground.size = map;
        this.#frame();
      },
    });
  }

  /** Its progress, failures, preloading and stats. */
  get stream(): MapStream {
    return this.#stream;
  }

  /** Its objects and props. */
  get level(): MapLevel {
    return this.#stream.level;
  }

  /** Its walls: sliding, sight and paths. */
  get solid(): MapSolid {
    return this.#stream.solid;
  }

  /** The point of it that lies at its position, with its size as 1. */
  get anchor(): ObservablePoint {
    return this.#anchor;
  }

  set anchor(anchor: IPointData) {
    this.#anchor.copyFrom(anchor);
  }

  /** Setting it scales the map, also before that is open. */
  override get width(): number {
    return this.#sizing.get("x");
  }

  override set width(width: number) {
    this.#sizing.set("x", width);
  }

  /** Setting it scales the map, also before that is open. */
  override get height(): number {
    return this.#sizing.get("y");
  }

  override set height(height: number) {
    this.#sizing.set("y", height);
  }

  /** Whether a global point is on the map, or on one of its repeats. */
  containsPoint(point: IPointData): boolean {
    const { x, y } = this.worldTransform.applyInverse(point);
    return isOnMap(this.#stream.map, x - this.#ground.x, y - this.#ground.y);
  }

  /** Removes your children, and leaves the map's own. */
  override removeChildren(begin = 0, end = this.children.length): DisplayObject[] {
    const removed = this.children.slice(begin, end).filter((child) => !this.#views.has(child));
    removed.forEach((child) => this.removeChild(child));
    return removed;
  }

  /** Also frees the textures that no other map uses, and aborts their downloads. */
  override destroy(options?: IDestroyOptions | boolean): void {
    if (!this.destroyed) {
      this.#stream.destroy();
      this.#views.clear();
      this.#ground.destroy();
    }
    super.destroy(options);
  }

  /** @internal */
  override render(renderer: Renderer): void {
    if (renderer !== this.#renderer) {
      this.#renderer = renderer;
      this.#stream.setDevice(devices.of(renderer));
    }
    if (this.children[0] !== this.#ground) {
      this.setChildIndex(this.#ground, 0);
    }
    // A sprite that waits in the batch may have a texture that is about to go.
    renderer.batch.flush();
    const { target, lens, toTarget } = targetLens(this.#ground, renderer);
    this.#views.show(this.#stream.follow(target, lens), toTarget);
    this.#views.dress(this.tint, this.blendMode);
    // Pixi has placed and sorted the children before it draws.
    if (this.sortableChildren && this.sortDirty) {
      this.sortChildren();
    }
    this.children.filter((child) => this.#views.has(child)).forEach((child) => child.updateTransform());
    super.render(renderer);
  }

  /** @internal */
  renderCanvas(): void {
    throw failure("unsupported", "in PixiJS 7 a VastMap needs WebGL; use that renderer, or PixiJS 8");
  }

  #frame(): void {
    const { width, height } = this.#ground.size;
    this.#ground.position.set(-this.#anchor.x * width, -this.#anchor.y * height);
  }
}
