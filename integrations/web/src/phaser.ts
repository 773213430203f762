import * as Phaser from "phaser";

import type { MapLevel } from "./level.js";
import type { TileMap } from "./map.js";
import { type Slicer, sortAmongSiblings } from "./phaser/depth.js";
import { QuadImage, dress } from "./phaser/images.js";
import { type MatterOptions, matterListeners } from "./phaser/matter.js";
import { MapPipeline } from "./phaser/pipeline.js";
import { MapShader } from "./phaser/shader.js";
import { type Item, Sight, withChildren } from "./phaser/sight.js";
import { type PhaserTexture, deviceOf } from "./phaser/textures.js";
import { IS_PHASER_3, checkVersion } from "./phaser/version.js";
import type { MapSolid } from "./solid.js";
import type { MapSource } from "./stage.js";
import { type Lens, type MapOptions, type MapStream, Stream } from "./stream.js";
import type { Quad } from "./textures.js";
import { type Pair, type Rect, failure } from "./values.js";

type Camera = Phaser.Cameras.Scene2D.Camera;
type Container = Phaser.GameObjects.Container;
type GameObject = Phaser.GameObjects.GameObject;
type Matrix = Phaser.GameObjects.Components.TransformMatrix;
type Draw = (renderer: unknown, map: VastMap, context: { camera: Camera } | Camera, parent?: Matrix, ...rest: unknown[]) => void;
type Parts = Phaser.GameObjects.Components.Flip &
  Phaser.GameObjects.Components.GetBounds &
  Phaser.GameObjects.Components.Lighting &
  Phaser.GameObjects.Components.Origin &
  Phaser.GameObjects.Components.Tint;

/** How a `VastMap` shows its map in Phaser. */
export interface PhaserMapOptions extends MapOptions {
  /** Draws each tile and prop as a Shader object would. Its uniforms are `uMainSampler`, `uAlpha`, and a sampler named as each channel. */
  shader?: Phaser.Types.GameObjects.Shader.ShaderQuadConfig;
  /** Makes its solid ground static bodies of the scene's Matter world, where the map lies as each comes. */
  matter?: boolean | MatterOptions;
}

const drawContainer = (Phaser.GameObjects.Container.prototype as unknown as { renderWebGL: Draw }).renderWebGL;

/** A Container with the components that an Image has besides. */
function withImageParts(): new (scene: Phaser.Scene) => Container & Parts {
  class ImageLike extends Phaser.GameObjects.Container {}
  const components = (Phaser.GameObjects as unknown as { Components: Record<string, object> }).Components;
  for (const name of ["Flip", "GetBounds", IS_PHASER_3 ? "Pipeline" : "Lighting", "Origin", "Tint"]) {
    for (const [key, value] of Object.entries(components[name])) {
      // Phaser writes a component's accessor as an object with `get` and `set`.
      Object.defineProperty(ImageLike.prototype, key, value?.get ? value : { value, writable: true });
    }
  }
  return ImageLike as never;
}

const ImageLike = withImageParts();

/**
 * A streamed map for Phaser 3 and 4 on WebGL, one unit to a pixel from its top left. It adds itself to the scene, and loads what each
 * camera shows of it. It is sized, flipped, cropped, tinted, lit and hit as an Image is, and has children as a Container does.
 * Its props are sorted by `depth` among those and among the scene's objects: give an actor the y of its feet.
 */
export class VastMap extends ImageLike {
  readonly #stream: Stream<PhaserTexture>;
  readonly #sights = new Map<Camera, Sight>();
  readonly #shader: MapShader | MapPipeline | undefined;
  /** Holds some of the images while they are drawn. */
  readonly #holder: Container;
  /** What the camera that is drawing has left to draw, the last first, and where its slice ends if it draws in slices. */
  #left: Item[] = [];
  #until: number | undefined;
  /** What was asked before its size was known. */
  readonly #whenSized: (() => void)[] = [];
  #crop: Rect | undefined;
  #isDrawn = false;

  /** It is opened in the background. */
  constructor(scene: Phaser.Scene, source: MapSource, options: PhaserMapOptions = {}) {
    checkVersion();
    const renderer = scene.sys.renderer;
    if (!(renderer instanceof Phaser.Renderer.WebGL.WebGLRenderer)) {
      throw failure("unsupported", "a VastMap needs WebGL; make the game with `type: Phaser.WEBGL`");
    }
    super(scene);
    this.#holder = new Phaser.GameObjects.Container(scene);
    this.#shader = options.shader && new (IS_PHASER_3 ? MapPipeline : MapShader)(scene, options.shader);
    const nearest = options.nearest ?? (scene.game.config.antialias ? undefined : true);
    const matter = options.matter === true ? {} : options.matter;
    const ground = { toWorld: (pixel: Pair) => this.#toWorld(pixel), isSolid: (pixel: Pair) => this.solid.isSolid(pixel) };
    const listeners = matter ? matterListeners(scene, matter, options, ground) : {};
    this.#stream = new Stream(source, { ...options, ...listeners, nearest }, deviceOf(renderer), {
      screenLens: () => this.#lens(scene.cameras.main, this.parentContainer?.getWorldTransformMatrix()),
      opened: (map) => this.#takeSize(map),
    });
    this.setOrigin(0);
    // A filter would otherwise draw all of the map into one texture.
    this.filtersFocusContext = true;
    scene.sys.events.on(Phaser.Scenes.Events.RENDER, this.#endFrame, this);
    scene.add.existing(this);
    sortAmongSiblings(this, this.#slicer);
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

  /** Shows only a part of the map, which stays where it is. With no arguments it shows all again. */
  setCrop(x?: number | Rect, y = 0, width = 0, height = 0): this {
    this.#crop = typeof x === "number" ? { x, y, width, height } : x && { x: x.x, y: x.y, width: x.width, height: x.height };
    this.#stream.setCrop(this.#crop);
    return this;
  }

  /** It may be called before the map is open. */
  override setDisplaySize(width: number, height: number): this {
    return this.#onceSized(() => super.setDisplaySize(width, height));
  }

  /** It may be called before the map is open. */
  override setInteractive(...words: Parameters<Container["setInteractive"]>): this {
    const [area] = words;
    const hasShape = area?.type !== undefined || area?.hitArea !== undefined;
    if (area?.pixelPerfect) {
      console.warn("A VastMap is hit by its rectangle, not pixel by pixel; test the pixel with a Sampler.");
      words[0] = { ...area, pixelPerfect: false };
    }
    return hasShape ? super.setInteractive(...words) : this.#onceSized(() => super.setInteractive(...words));
  }

  /** Also frees the textures that no other map uses, and aborts their downloads. */
  override destroy(fromScene?: boolean): void {
    this.scene?.sys.events.off(Phaser.Scenes.Events.RENDER, this.#endFrame, this);
    this.#sights.forEach((sight) => sight.destroy());
    this.#sights.clear();
    this.#holder.destroy();
    this.#shader?.destroy();
    this.#stream.destroy();
    super.destroy(fromScene);
  }

  /** @internal Only now are the camera's scroll and matrix final. */
  renderWebGL(...[renderer, map, context, parent, ...rest]: Parameters<Draw>): void {
    const until = map.#until ?? Infinity;
    if (map.#until === undefined || until === -Infinity) {
      map.#left = withChildren(map.#follow("camera" in context ? context.camera : context, parent), map.list).reverse();
    }
    // The images are children only while they are drawn, so that the game's list stays its own.
    const children = map.list;
    try {
      do {
        map.list = map.#takeRun(until);
        drawContainer(renderer, map, context, parent, ...rest);
      } while (map.#hasLeft(until));
    } finally {
      map.list = children;
      map.#holder.list = [];
    }
  }

  readonly #slicer: Slicer = () => {
    if (!this.#stream.map?.propCount) {
      return undefined;
    }
    return (until, [renderer, , ...rest]) => {
      if (until === -Infinity || this.#hasLeft(until)) {
        this.#until = until;
        try {
          (IS_PHASER_3 ? (this.renderWebGL as this["renderWebGLStep"]) : this.renderWebGLStep).call(this, renderer, this, ...rest);
        } finally {
          this.#until = undefined;
        }
      }
    };
  };

  /** Whether the next item lies under what has this depth in the scene. */
  #hasLeft(until: number): boolean {
    const next = this.#left.at(-1);
    return !!next && (next.y === -Infinity || this.y + this.scaleY * next.y < until || until === Infinity);
  }

  /** The next images, in their holder, and the children that follow them. */
  #takeRun(until: number): GameObject[] {
    const run: GameObject[] = [this.#holder];
    this.#holder.list = [];
    while (this.#hasLeft(until) && !(run.length > 1 && this.#left.at(-1)?.object instanceof QuadImage)) {
      const { object } = this.#left.pop() as Item;
      (object instanceof QuadImage ? this.#holder.list : run).push(object);
    }
    return run;
  }

  #onceSized(work: () => void): this {
    if (this.#stream.map) {
      work();
    } else {
      this.#whenSized.push(work);
    }
    return this;
  }

  #takeSize({ width, height }: TileMap): void {
    this.setSize(width, height).updateDisplayOrigin();
    this.#stream.setCrop(this.#crop);
    this.#whenSized.splice(0).forEach((work) => work());
  }

  /** The scale and the position of the map's pixels within it. */
  #framing(): [number, number, number, number] {
    const x = (this.flipX ? this.width : 0) - this.displayOriginX;
    const y = (this.flipY ? this.height : 0) - this.displayOriginY;
    return [this.flipX ? -1 : 1, this.flipY ? -1 : 1, x, y];
  }

  #toWorld(pixel: Pair): { x: number; y: number } {
    const [scaleX, scaleY, x, y] = this.#framing();
    return this.getWorldTransformMatrix().transformPoint(x + scaleX * pixel[0], y + scaleY * pixel[1]);
  }

  #lens(camera: Camera, parent?: Matrix): Lens {
    const [scaleX, scaleY, x, y] = this.#framing();
    const { a, b, c, d, e, f } = Phaser.GameObjects.GetCalcMatrix(this, camera, parent, true).calc;
    // Phaser 3 always counts from the canvas's corner.
    const [left, top] = IS_PHASER_3 ? [camera.x, camera.y] : [0, 0];
    const matrix = [a * scaleX, b * scaleX, c * scaleY, d * scaleY, a * x + c * y + e - left, b * x + d * y + f - top];
    return { matrix, viewport: [camera.width, camera.height] };
  }

  #follow(camera: Camera, parent?: Matrix): Item[] {
    const drawing = this.#stream.follow(camera, this.#lens(camera, parent));
    const sight = this.#sights.get(camera) ?? new Sight((quad) => this.#makeImage(quad));
    this.#sights.set(camera, sight);
    // Phaser's matrices are of 32 bits. Tiles that are placed from a point among them meet without a crack.
    const base = (drawing.quads[0] ?? drawing.props[0])?.world ?? { x: 0, y: 0 };
    const [scaleX, scaleY, x, y] = this.#framing();
    this.#holder.setPosition(x + scaleX * base.x, y + scaleY * base.y).setScale(scaleX, scaleY).setBlendMode(this.blendMode);
    const items = sight.show(drawing, (depth) => depth - this.displayOriginY);
    for (const image of items.map(({ object }) => object as QuadImage)) {
      dress(image.setPosition(image.quad.world.x - base.x, image.quad.world.y - base.y), this, !!this.#shader);
    }
    this.#isDrawn = true;
    return items;
  }

  #makeImage(quad: Quad<PhaserTexture>): QuadImage {
    const image = new QuadImage(this, quad);
    return this.#shader?.takeOver(image) ?? image;
  }

  #endFrame(): void {
    // A map that is hidden behind a loading screen loads all the same.
    if (!this.#isDrawn && this.scene.cameras.main) {
      this.#follow(this.scene.cameras.main, this.parentContainer?.getWorldTransformMatrix());
    }
    this.#isDrawn = false;
    for (const [camera, sight] of this.#sights) {
      if (!this.#stream.follows(camera)) {
        this.#sights.delete(camera);
        sight.destroy();
      }
    }
  }
}
