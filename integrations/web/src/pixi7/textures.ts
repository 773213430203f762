import { ALPHA_MODES, BaseTexture, type GLTexture, MIPMAP_MODES, type Renderer, Resource, SCALE_MODES } from "pixi7";

import { Devices } from "../devices.js";
import type { TextureFormat } from "../map.js";
import { type Uploaded, newDevice } from "../stage.js";
import type { Device } from "../stream.js";
import type { Tile } from "../textures.js";
import { GL_FORMATS, uploadTile } from "../webgl.js";

/** @internal */
export interface Pixi7Texture extends Uploaded {
  base: BaseTexture;
  channel: string | undefined;
  /** What is made from it, and goes with it. */
  dependents: Map<unknown, { destroy(): void }>;
}

/** It holds its tile only until that is uploaded. A lost context loads the tiles again. */
class TileResource extends Resource {
  #tile: Tile | undefined;

  constructor(tile: Tile) {
    super(tile.size, tile.size);
    this.#tile = tile;
  }

  upload({ gl }: Renderer, _: BaseTexture, texture: GLTexture): boolean {
    if (this.#tile) {
      uploadTile(gl, this.#tile);
      Object.assign(texture, { width: this.width, height: this.height });
    }
    this.#tile = undefined;
    return true;
  }
}

/** @internal */
export class Pixi7Device implements Device<Pixi7Texture> {
  readonly id = newDevice();
  #renderer: Renderer | undefined;

  attach(renderer: Renderer): void {
    this.#renderer = renderer;
  }

  /** Unless it is not known yet, or has been destroyed. */
  get renderer(): Renderer | undefined {
    return this.#renderer?.gl ? this.#renderer : undefined;
  }

  formats(): TextureFormat[] {
    const formats = ["bc7", "astc"] as const;
    return formats.filter((format) => this.renderer?.gl.getExtension(GL_FORMATS[format].extension));
  }

  upload(tile: Tile): Pixi7Texture {
    // The data is gone after this call.
    const resource = new TileResource(this.renderer ? tile : { ...tile, data: tile.data.slice() });
    const base = new BaseTexture(resource, {
      alphaMode: tile.isData ? ALPHA_MODES.NPM : ALPHA_MODES.PMA,
      scaleMode: tile.isNearest ? SCALE_MODES.NEAREST : SCALE_MODES.LINEAR,
      mipmap: MIPMAP_MODES.OFF,
      resolution: 1,
    });
    // Pixi unloads a texture that it has not drawn for a while, and could not load this one again.
    Object.defineProperty(base, "touched", { get: () => Infinity, set: () => {} });
    this.renderer?.texture.bind(base, 0);
    const dependents: Pixi7Texture["dependents"] = new Map();
    const destroy = (): void => {
      dependents.forEach((dependent) => dependent.destroy());
      base.destroy();
    };
    return { id: base.uid, base, channel: tile.channel, dependents, destroy };
  }
}

/** @internal */
export const devices = new Devices<Renderer, Pixi7Device>(() => new Pixi7Device());
