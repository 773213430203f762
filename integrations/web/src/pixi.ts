import {
  Container,
  type ContainerChild,
  type DestroyOptions,
  ObservablePoint,
  type PointData,
  Rectangle,
  type Renderer,
  type Size,
} from "pixi.js";

import type { MapLevel } from "./level.js";
import { lineage, screenLens, targetLens } from "./pixi/lens.js";
import type { MakeShader } from "./pixi/meshes.js";
import { type PixiTexture, devices, isCanvas } from "./pixi/textures.js";
import { Views } from "./pixi/views.js";
import { Sizing, isOnMap } from "./sizing.js";
import { GL_SUBPIXELS } from "./snapping.js";
import type { MapSolid } from "./solid.js";
import type { MapSource } from "./stage.js";
import { type MapOptions, type MapStream, Stream } from "./stream.js";

export type { MakeShader };

/** How a `VastMap` shows its map in PixiJS. */
export interface PixiMapOptions extends MapOptions {
  /** Draws each tile and prop as a Mesh with a shader of yours, which gets its channels. */
  shader?: MakeShader;
}

/**
 * A streamed map for PixiJS 8, one unit to a pixel from its top left. It has a size, an anchor, bounds and hits as a Sprite does,
 * and loads what each render target shows of it through its masks. Children that you add are drawn on it, and among its
 * props by their `zIndex`: give an actor the y of its feet.
 */
export class VastMap extends Container {
  readonly #stream: Stream<PixiTexture>;
  readonly #ground = this.addChild(new Container({ eventMode: "none" }));
  readonly #views: Views;
  readonly #anchor = new ObservablePoint({ _onUpdate: () => this.#frame() });
  readonly #warnings = new Set<string>();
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
        this.#frame();
      },
    });
    // The setter would make the map sort its children.
    this.#ground._zIndex = -Infinity;
    this.#ground.onRender = (renderer) => this.#follow(renderer);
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

  set anchor(anchor: PointData | number) {
    this.#anchor.copyFrom(typeof anchor === "number" ? { x: anchor, y: anchor } : anchor);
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

  override getSize(size: Size = { width: 0, height: 0 }): Size {
    return Object.assign(size, { width: this.width, height: this.height });
  }

  override setSize(size: number | { width: number; height?: number }, height?: number): void {
    const given = typeof size === "number" ? { width: size, height } : size;
    this.width = given.width;
    this.height = given.height ?? given.width;
  }

  /** Whether a local point is on the map, or on one of its repeats. */
  containsPoint({ x, y }: PointData): boolean {
    return isOnMap(this.#stream.map, x - this.#ground.x, y - this.#ground.y);
  }

  /** Removes your children, and leaves the map's own. */
  override removeChildren(begin = 0, end = this.children.length): ContainerChild[] {
    const removed = this.children.slice(begin, end).filter((child) => !this.#views.has(child));
    removed.forEach((child) => this.removeChild(child));
    return removed;
  }

  /** Also frees the textures that no other map uses, and aborts their downloads. */
  override destroy(options?: DestroyOptions): void {
    if (!this.destroyed) {
      this.#stream.destroy();
      this.#views.clear();
      this.#ground.destroy();
    }
    super.destroy(options);
  }

  #frame(): void {
    const { width = 0, height = 0 } = this.#stream.map ?? {};
    this.#ground.boundsArea = new Rectangle(0, 0, width, height);
    this.#ground.position.set(-this.#anchor.x * width, -this.#anchor.y * height);
    // Pixi keeps its parents' bounds until it hears of a change.
    this.#ground._onUpdate();
  }

  #follow(renderer: Renderer): void {
    if (renderer !== this.#renderer) {
      this.#renderer = renderer;
      this.#stream.setDevice(devices.of(renderer));
    }
    if (this.children[0] !== this.#ground) {
      this.setChildIndex(this.#ground, 0);
    }
    this.#warnOfLimits();
    const { lens, toTarget } = targetLens(this.#ground, renderer);
    const drawing = this.#stream.follow(renderer.renderTarget.rootRenderTarget, lens);
    // A canvas smooths edges that lie within a pixel, which would show as seams.
    this.#views.show(drawing, toTarget, isCanvas(renderer) ? 1 : GL_SUBPIXELS);
  }

  #warnOfLimits(): void {
    if (lineage(this).some((above) => above.isCachedAsTexture)) {
      this.#warn("A VastMap in a container with cacheAsTexture keeps only the tiles that it had then; leave that off.");
    }
    if (!this.includeInBuild) {
      this.#warn("A VastMap masks by its tiles' rectangles, not by its alpha; render it to a texture, and mask with a Sprite of that.");
    }
  }

  #warn(text: string): void {
    if (!this.#warnings.has(text)) {
      this.#warnings.add(text);
      console.warn(text);
    }
  }
}
