import * as Phaser from "phaser";

import type { TileMap } from "./map.js";
import { dress, makeImage } from "./phaser/images.js";
import { type PhaserTexture, deviceOf } from "./phaser/textures.js";
import { Pieces } from "./pieces.js";
import type { MapSource } from "./stage.js";
import { type Lens, type MapOptions, type MapStream, Stream } from "./stream.js";
import type { Quad } from "./textures.js";
import { type Rect, failure } from "./values.js";

type Camera = Phaser.Cameras.Scene2D.Camera;
type Container = Phaser.GameObjects.Container;
type Image = Phaser.GameObjects.Image;
type Matrix = Phaser.GameObjects.Components.TransformMatrix;
type Draw = (renderer: unknown, map: VastMap, context: { camera: Camera }, parent?: Matrix, ...rest: unknown[]) => void;
type Parts = Phaser.GameObjects.Components.Flip &
  Phaser.GameObjects.Components.GetBounds &
  Phaser.GameObjects.Components.Lighting &
  Phaser.GameObjects.Components.Origin &
  Phaser.GameObjects.Components.Tint;

/** What one camera draws. */
interface Sight {
  holder: Container;
  images: Pieces<PhaserTexture, Image>;
}

/** A Container with the components that an Image has besides. */
function withImageParts(): new (scene: Phaser.Scene) => Container & Parts {
  class ImageLike extends Phaser.GameObjects.Container {}
  const components = (Phaser.GameObjects as unknown as { Components: Record<string, object> }).Components;
  for (const name of ["Flip", "GetBounds", "Lighting", "Origin", "Tint"]) {
    for (const [key, value] of Object.entries(components[name])) {
      // Phaser writes a component's accessor as an object with `get` and `set`.
      Object.defineProperty(ImageLike.prototype, key, value?.get ? value : { value, writable: true });
    }
  }
  return ImageLike as never;
}

const ImageLike = withImageParts();

/**
 * A streamed map for Phaser 4 on WebGL, one unit to a pixel from its top left. It adds itself to the scene, and loads what each
 * camera shows of it. It is sized, flipped, cropped, tinted, lit and hit as an Image is, and has children as a Container does.
 */
export class VastMap extends ImageLike {
  readonly #stream: Stream<PhaserTexture>;
  readonly #sights = new Map<Camera, Sight>();
  /** What was asked before its size was known. */
  readonly #whenSized: (() => void)[] = [];
  #crop: Rect | undefined;
  #isDrawn = false;

  /** It is opened in the background. */
  constructor(scene: Phaser.Scene, source: MapSource, options: MapOptions = {}) {
    const renderer = scene.sys.renderer;
    if (!(renderer instanceof Phaser.Renderer.WebGL.WebGLRenderer)) {
      throw failure("unsupported", "a VastMap needs WebGL; make the game with `type: Phaser.WEBGL`");
    }
    super(scene);
    const nearest = options.nearest ?? (scene.game.config.antialias ? undefined : true);
    this.#stream = new Stream(source, { ...options, nearest }, deviceOf(renderer), {
      screenLens: () => this.#lens(scene.cameras.main, this.parentContainer?.getWorldTransformMatrix()),
      opened: (map) => this.#takeSize(map),
    });
    this.setOrigin(0);
    // A filter would otherwise draw all of the map into one texture.
    this.filtersFocusContext = true;
    scene.sys.events.on(Phaser.Scenes.Events.RENDER, this.#endFrame, this);
    scene.add.existing(this);
  }

  /** Its progress, failures, preloading and stats. */
  get stream(): MapStream {
    return this.#stream;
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
    this.#sights.forEach(({ holder }) => holder.destroy());
    this.#sights.clear();
    this.#stream.destroy();
    super.destroy(fromScene);
  }

  /** @internal Only now are the camera's scroll and matrix final. */
  renderWebGL(...[renderer, map, context, parent, ...rest]: Parameters<Draw>): void {
    const holder = map.#follow(context.camera, parent);
    const container = Phaser.GameObjects.Container.prototype as unknown as { renderWebGL: Draw };
    // The tiles are children only while they are drawn, so that the game's list stays its own.
    map.list.unshift(holder);
    try {
      container.renderWebGL(renderer, map, context, parent, ...rest);
    } finally {
      map.list.shift();
    }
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

  #lens(camera: Camera, parent?: Matrix): Lens {
    const [scaleX, scaleY, x, y] = this.#framing();
    const { a, b, c, d, e, f } = Phaser.GameObjects.GetCalcMatrix(this, camera, parent, true).calc;
    const matrix = [a * scaleX, b * scaleX, c * scaleY, d * scaleY, a * x + c * y + e, b * x + d * y + f];
    return { matrix, viewport: [camera.width, camera.height] };
  }

  #follow(camera: Camera, parent?: Matrix): Container {
    const quads = this.#stream.follow(camera, this.#lens(camera, parent));
    const { holder, images } = this.#sights.get(camera) ?? this.#addSight(camera);
    // Phaser's matrices are of 32 bits. Tiles that are placed from a point among them meet without a crack.
    const base = quads[0]?.world ?? { x: 0, y: 0 };
    const [scaleX, scaleY, x, y] = this.#framing();
    holder.setPosition(x + scaleX * base.x, y + scaleY * base.y).setScale(scaleX, scaleY).setBlendMode(this.blendMode);
    for (const [index, image] of images.show(quads).entries()) {
      const { world } = quads[index];
      dress(image.setPosition(world.x - base.x, world.y - base.y), world, this);
    }
    this.#isDrawn = true;
    return holder;
  }

  #addSight(camera: Camera): Sight {
    const holder = new Phaser.GameObjects.Container(this.scene);
    const add = (quad: Quad<PhaserTexture>): Image => {
      const image = makeImage(this.scene, quad);
      holder.add(image);
      return image;
    };
    const sight = { holder, images: new Pieces(add, (image) => image.destroy()) };
    this.#sights.set(camera, sight);
    return sight;
  }

  #endFrame(): void {
    // A map that is hidden behind a loading screen loads all the same.
    if (!this.#isDrawn && this.scene.cameras.main) {
      this.#follow(this.scene.cameras.main, this.parentContainer?.getWorldTransformMatrix());
    }
    this.#isDrawn = false;
    for (const [camera, { holder }] of this.#sights) {
      if (!this.#stream.follows(camera)) {
        this.#sights.delete(camera);
        holder.destroy();
      }
    }
  }
}
