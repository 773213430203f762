import { BufferImageSource, CanvasSource, CompressedSource, type Renderer, type TextureSource } from "pixi.js";

import { Devices } from "../devices.js";
import type { TextureFormat } from "../map.js";
import { type Uploaded, newDevice, stage } from "../stage.js";
import type { Device } from "../stream.js";
import type { Tile } from "../textures.js";

/** @internal */
export interface PixiTexture extends Uploaded {
  source: TextureSource;
  channel: string | undefined;
  /** What is made from it, and goes with it. */
  dependents: Map<unknown, { destroy(): void }>;
}

const BLOCK_FORMATS = { bc7: "bc7-rgba-unorm", astc: "astc-4x4-unorm" } as const;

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

/** @internal */
export function isCanvas(renderer: Renderer | undefined): boolean {
  return renderer?.name === "canvas";
}

/** The canvas renderer draws from a picture of the page's, whose data has straight alpha. */
function canvasOf({ data, size, isOpaque, isData }: Tile): HTMLCanvasElement {
  const pixels = new Uint8ClampedArray(data);
  for (let at = 0; at < pixels.length && !isOpaque && !isData; at += 4) {
    const scale = 255 / (pixels[at + 3] || 255);
    pixels[at] *= scale;
    pixels[at + 1] *= scale;
    pixels[at + 2] *= scale;
  }
  const canvas = Object.assign(document.createElement("canvas"), { width: size, height: size });
  canvas.getContext("2d")?.putImageData(new ImageData(pixels, size), 0, 0);
  return canvas;
}

/** @internal */
export class PixiDevice implements Device<PixiTexture> {
  readonly id = newDevice();
  #renderer: Renderer | undefined;

  attach(renderer: Renderer): void {
    this.#renderer = renderer;
    if (isCanvas(renderer)) {
      // What was loaded before was made for a GPU.
      stage.clearTextures();
    }
  }

  /** Unless it is not known yet, or has been destroyed. */
  get renderer(): Renderer | undefined {
    return this.#renderer?.renderPipes ? this.#renderer : undefined;
  }

  formats(): TextureFormat[] {
    return this.renderer ? formatsOf(this.renderer) : [];
  }

  upload(tile: Tile): PixiTexture {
    const source = this.#sourceOf(tile);
    const dependents: PixiTexture["dependents"] = new Map();
    const destroy = (): void => {
      dependents.forEach((dependent) => dependent.destroy());
      source.destroy();
    };
    return { id: source.uid, source, channel: tile.channel, dependents, destroy };
  }

  #sourceOf(tile: Tile): TextureSource {
    const { data, size, format, isNearest, isData } = tile;
    const options = {
      width: size,
      height: size,
      alphaMode: isData ? "no-premultiply-alpha" : "premultiplied-alpha",
      scaleMode: isNearest ? "nearest" : "linear",
      autoGenerateMipmaps: false,
      autoGarbageCollect: false,
    } as const;
    if (isCanvas(this.renderer)) {
      return new CanvasSource({ ...options, resource: canvasOf(tile) });
    }
    // The data is gone after this call. A renderer takes it now, and a lost context loads the tiles again.
    const bytes = this.renderer ? data : data.slice();
    const source: TextureSource =
      format === "rgba"
        ? new BufferImageSource({ ...options, resource: bytes, format: "rgba8unorm" })
        : new CompressedSource({ ...options, resource: [bytes], format: BLOCK_FORMATS[format] });
    this.renderer?.texture.initSource(source);
    return source;
  }
}

/** @internal */
export const devices = new Devices<Renderer, PixiDevice>(() => new PixiDevice());
