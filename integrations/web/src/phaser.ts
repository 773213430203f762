import * as Phaser from "phaser";

import type { TextureFormat } from "./map.js";
import { Pieces } from "./pieces.js";
import { type MapOptions, type MapSource, type MapStream, Stream } from "./stream.js";
import type { Quad, Tile } from "./streamer.js";
import { failure } from "./values.js";

type Camera = Phaser.Cameras.Scene2D.Camera;
type Image = Phaser.GameObjects.Image;
type Matrix = Phaser.GameObjects.Components.TransformMatrix;
type Renderer = Phaser.Renderer.WebGL.WebGLRenderer;
type Draw = (renderer: Renderer, map: VastMap, context: { camera: Camera }, parent?: Matrix, ...rest: unknown[]) => void;

interface Uploaded {
  id: number;
  texture: Phaser.Textures.Texture;
}

/** What one camera draws. */
interface Sight {
  holder: Phaser.GameObjects.Container;
  images: Pieces<Uploaded, Image>;
}

/** OpenGL's numbers. */
const BLOCK_FORMATS = { bc7: 0x8e8c, astc: 0x93b0 };

let made = 0;

function formatsOf({ compression }: Renderer): TextureFormat[] {
  const formats: TextureFormat[] = ["bc7", "astc"];
  return formats.filter((format) => (format === "bc7" ? compression.BPTC : compression.ASTC));
}

function upload(renderer: Renderer, { data, size, format }: Tile, isNearest: boolean): Uploaded {
  const { NEAREST, LINEAR, CLAMP_TO_EDGE: CLAMP, RGBA } = renderer.gl;
  const filter = isNearest ? NEAREST : LINEAR;
  const square = { width: size, height: size };
  const pixels =
    format === "rgba" ? data : { ...square, compressed: true, internalFormat: BLOCK_FORMATS[format], mipmaps: [{ ...square, data }] };
  const wrapper = renderer.createTexture2D(0, filter, filter, CLAMP, CLAMP, RGBA, pixels, size, size, false, false, false);
  const texture = renderer.game.textures.addGLTexture(`vastmap ${++made}`, wrapper) as Phaser.Textures.Texture;
  // The data is gone after this call, and no copy is kept: a lost context loads the tiles again.
  wrapper.pixels = null;
  return { id: made, texture };
}

function makeImage(scene: Phaser.Scene, { texture: { texture }, source, world }: Quad<Uploaded>): Image {
  const { x, y, width, height } = source;
  const frame = new Phaser.Textures.Frame(texture, "part", 0, x, y, width, height);
  // Phaser's own textures are upside down, and blocks cannot be turned over.
  frame.v0 = 1 - frame.v0;
  frame.v1 = 1 - frame.v1;
  const image = new Phaser.GameObjects.Image(scene, 0, 0, texture).setFrame(frame);
  return image.setOrigin(0).setScale(world.width / width, world.height / height);
}

/**
 * A streamed map for Phaser 4 on WebGL, one unit to a pixel from its top left. It adds itself to the scene, and loads what each
 * camera shows of it. Its scroll factor gives parallax.
 */
export class VastMap extends Phaser.GameObjects.Container {
  readonly #stream: Stream<Uploaded>;
  readonly #renderer: Renderer;
  readonly #sights = new Map<Camera, Sight>();
  /** The cameras that have drawn it in this frame. */
  readonly #seen = new Set<Camera>();
  #tint = 0xffffff;

  /** It is opened in the background. */
  constructor(scene: Phaser.Scene, source: MapSource, options: MapOptions = {}) {
    const renderer = scene.sys.renderer;
    if (!(renderer instanceof Phaser.Renderer.WebGL.WebGLRenderer)) {
      throw failure("unsupported", "a VastMap needs WebGL; make the game with `type: Phaser.WEBGL`");
    }
    super(scene);
    this.#renderer = renderer;
    this.#stream = new Stream(source, options, {
      formats: () => formatsOf(renderer),
      create: (tile, isNearest) => upload(renderer, tile, isNearest),
      release: ({ texture }) => texture.destroy(),
    });
    renderer.on(Phaser.Renderer.Events.RESTORE_WEBGL, this.#stream.clearTextures, this.#stream);
    scene.sys.events.on(Phaser.Scenes.Events.RENDER, this.#endFrame, this);
    scene.add.existing(this);
  }

  /** Its progress, failures, preloading and stats. */
  get stream(): MapStream {
    return this.#stream;
  }

  /** Multiplies its colours by 0xRRGGBB. */
  setTint(color: number): this {
    this.#tint = color;
    return this;
  }

  /** Also frees every texture and aborts every download. */
  override destroy(fromScene?: boolean): void {
    this.scene?.sys.events.off(Phaser.Scenes.Events.RENDER, this.#endFrame, this);
    this.#renderer.off(Phaser.Renderer.Events.RESTORE_WEBGL, this.#stream.clearTextures, this.#stream);
    this.#stream.destroy();
    super.destroy(fromScene);
  }

  /** @internal Only now are the camera's scroll and matrix final. */
  renderWebGL(...[renderer, map, context, parent, ...rest]: Parameters<Draw>): void {
    map.#follow(context.camera, parent);
    const container = Phaser.GameObjects.Container.prototype as unknown as { renderWebGL: Draw };
    container.renderWebGL(renderer, map, context, parent, ...rest);
  }

  #follow(camera: Camera, parent?: Matrix): void {
    const { a, b, c, d, e, f } = Phaser.GameObjects.GetCalcMatrix(this, camera, parent).calc;
    const matrix = [a, b, c, d, e - camera.x, f - camera.y];
    const quads = this.#stream.follow(camera, { matrix, viewport: [camera.width, camera.height] });
    const { holder, images } = this.#sights.get(camera) ?? this.#addSight(camera);
    // Phaser's matrices are of 32 bits. Tiles that are placed from a point among them meet without a crack.
    const { x, y } = quads[0]?.world ?? holder;
    holder.setPosition(x, y);
    for (const [index, image] of images.show(quads).entries()) {
      image.setPosition(quads[index].world.x - x, quads[index].world.y - y).setTint(this.#tint);
    }
    this.#seen.add(camera);
  }

  #addSight(camera: Camera): Sight {
    const holder = new Phaser.GameObjects.Container(this.scene);
    holder.cameraFilter = ~camera.id;
    this.addAt(holder, 0);
    const add = (quad: Quad<Uploaded>): Image => {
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
    if (this.#seen.size === 0 && this.scene.cameras.main) {
      this.#follow(this.scene.cameras.main, this.parentContainer?.getWorldTransformMatrix());
    }
    for (const [camera, { holder }] of this.#sights) {
      if (!this.#seen.has(camera)) {
        this.#stream.forget(camera);
        this.#sights.delete(camera);
        holder.destroy();
      }
    }
    this.#seen.clear();
  }
}
