import {
  BufferImageSource,
  CompressedSource,
  Container,
  type DestroyOptions,
  Matrix,
  Rectangle,
  type Renderer,
  Sprite,
  Texture,
  type TextureSource,
} from "pixi.js";

import type { TextureFormat } from "./map.js";
import { Pieces } from "./pieces.js";
import { type MapOptions, type MapSource, type MapStream, Stream } from "./stream.js";
import type { Quad, Tile } from "./streamer.js";

interface Uploaded {
  id: number;
  source: TextureSource;
}

const BLOCK_FORMATS = { bc7: "bc7-rgba-unorm", astc: "astc-4x4-unorm" } as const;

/** The coarsest grid that OpenGL allows a rasteriser, in parts of a pixel. */
const SUBPIXELS = 16;

function formatsOf(renderer: Renderer): TextureFormat[] {
  const extensions = "gl" in renderer ? renderer.context.extensions : undefined;
  const features = "gpu" in renderer ? renderer.gpu.device.features : undefined;
  const formats: TextureFormat[] = [];
  if (extensions?.bptc || features?.has("texture-compression-bc")) {
    formats.push("bc7");
  }
  if (extensions?.astc || features?.has("texture-compression-astc")) {
    formats.push("astc");
  }
  return formats;
}

function upload(renderer: Renderer, { data, size, format }: Tile, isNearest: boolean): Uploaded {
  const options = {
    width: size,
    height: size,
    alphaMode: "premultiplied-alpha",
    scaleMode: isNearest ? "nearest" : "linear",
    autoGenerateMipmaps: false,
    autoGarbageCollect: false,
  } as const;
  const source: TextureSource =
    format === "rgba"
      ? new BufferImageSource({ ...options, resource: data, format: "rgba8unorm" })
      : new CompressedSource({ ...options, resource: [data], format: BLOCK_FORMATS[format] });
  // The data is gone after this call, and no copy is kept: a lost context loads the tiles again.
  renderer.texture.initSource(source);
  return { id: source.uid, source };
}

function makeSprite({ texture }: Quad<Uploaded>): Sprite {
  return new Sprite(new Texture({ source: texture.source, frame: new Rectangle(), dynamic: true }));
}

/**
 * A rasteriser moves each corner onto its grid and the picture with it, which would shift every tile by a little of its own.
 * So the edges are put on that grid here, and the texels stay where they are.
 */
function place(sprite: Sprite, { source, world }: Quad<Uploaded>, [a, b, c, d, tx, ty]: number[]): void {
  const isUpright = b === 0 && c === 0 && a !== 0 && d !== 0;
  const onGrid = (edge: number, scale: number, shift: number): number =>
    isUpright ? (Math.round((edge * scale + shift) * SUBPIXELS) / SUBPIXELS - shift) / scale : edge;
  const [left, right] = [world.x, world.x + world.width].map((x) => onGrid(x, a, tx));
  const [top, bottom] = [world.y, world.y + world.height].map((y) => onGrid(y, d, ty));
  const [across, down] = [world.width / source.width, world.height / source.height];
  const [width, height] = [(right - left) / across, (bottom - top) / down];
  const { frame } = sprite.texture;
  if (left !== sprite.x || top !== sprite.y || width !== frame.width || height !== frame.height) {
    Object.assign(frame, { x: source.x + (left - world.x) / across, y: source.y + (top - world.y) / down, width, height });
    sprite.texture.update();
    sprite.position.set(left, top);
    sprite.scale.set(across, down);
  }
}

/**
 * A streamed map for PixiJS 8, one unit to a pixel from its top left. It loads what the screen shows of it, however it and
 * its parents are moved. Children that you add are drawn on it.
 */
export class VastMap extends Container {
  readonly #stream: Stream<Uploaded>;
  readonly #ground = this.addChild(new Container({ eventMode: "none", zIndex: 0 }));
  readonly #sprites = new Pieces<Uploaded, Sprite>(
    (quad) => this.#ground.addChild(makeSprite(quad)),
    (sprite) => sprite.destroy({ texture: true }),
  );
  readonly #matrix = new Matrix();
  readonly #listener = { contextChange: (): void => this.#clear() };
  #renderer!: Renderer;
  /** Their sprites go first. */
  #released: Uploaded[] = [];

  /** It is opened in the background. */
  constructor(source: MapSource, options: MapOptions = {}) {
    super();
    this.#stream = new Stream(source, options, {
      formats: () => formatsOf(this.#renderer),
      create: (tile, isNearest) => upload(this.#renderer, tile, isNearest),
      release: (texture) => this.#released.push(texture),
    });
    this.#ground.onRender = (renderer) => this.#follow(renderer);
  }

  /** Its progress, failures, preloading and stats. */
  get stream(): MapStream {
    return this.#stream;
  }

  /** Also frees every texture and aborts every download. */
  override destroy(options?: DestroyOptions): void {
    if (!this.destroyed) {
      this.#renderer?.runners?.contextChange.remove(this.#listener);
      this.#stream.destroy();
      this.#show([]);
      this.#ground.destroy();
    }
    super.destroy(options);
  }

  #follow(renderer: Renderer): void {
    if (renderer !== this.#renderer) {
      this.#renderer?.runners?.contextChange.remove(this.#listener);
      this.#renderer = renderer;
      renderer.runners.contextChange.add(this.#listener);
      this.#clear();
    }
    const { a, b, c, d, tx, ty } = this.getGlobalTransform(this.#matrix, false);
    const { resolution, screen } = renderer;
    const matrix = [a, b, c, d, tx, ty].map((entry) => entry * resolution);
    const viewport = [screen.width * resolution, screen.height * resolution] as const;
    this.#show(this.#stream.follow(this, { matrix, viewport }), matrix);
  }

  #clear(): void {
    this.#stream.clearTextures();
    this.#show([]);
  }

  #show(quads: Quad<Uploaded>[], matrix: number[] = []): void {
    this.#sprites.show(quads).forEach((sprite, index) => place(sprite, quads[index], matrix));
    this.#released.splice(0).forEach(({ source }) => source.destroy());
  }
}
