import * as Phaser from "phaser";

import type { TextureFormat } from "../map.js";
import { type Uploaded, newDevice, stage } from "../stage.js";
import type { Device } from "../stream.js";
import type { Tile } from "../textures.js";
import { GL_FORMATS, uploadTile } from "../webgl.js";
import { IS_PHASER_3 } from "./version.js";

type Renderer = Phaser.Renderer.WebGL.WebGLRenderer;

/** @internal */
export interface PhaserTexture extends Uploaded {
  texture: Phaser.Textures.Texture;
  channel: string | undefined;
}

const devices = new WeakMap<Renderer, Device<PhaserTexture>>();
let made = 0;

function formatsOf({ compression }: Renderer): TextureFormat[] {
  const formats: TextureFormat[] = ["bc7", "astc"];
  return formats.filter((format) => (format === "bc7" ? compression.BPTC : compression.ASTC));
}

/** Phaser 3 would add mipmaps that nothing uses, so it makes the texture from no levels, and this fills it. */
function fill({ gl }: Renderer, texture: WebGLTexture | null, tile: Tile): void {
  const bound = gl.getParameter(gl.TEXTURE_BINDING_2D);
  gl.bindTexture(gl.TEXTURE_2D, texture);
  uploadTile(gl, tile);
  gl.bindTexture(gl.TEXTURE_2D, bound);
}

function upload(renderer: Renderer, tile: Tile): PhaserTexture {
  const { data, size, format, isNearest, channel } = tile;
  const { NEAREST, LINEAR, CLAMP_TO_EDGE: CLAMP, RGBA } = renderer.gl;
  const filter = isNearest ? NEAREST : LINEAR;
  const square = { width: size, height: size };
  const pixels =
    format === "rgba" ? data : { ...square, compressed: true, internalFormat: GL_FORMATS[format].number, mipmaps: [{ ...square, data }] };
  const noLevels = { ...square, compressed: true, mipmaps: [] };
  const wrapper = renderer.createTexture2D(0, filter, filter, CLAMP, CLAMP, RGBA, IS_PHASER_3 ? noLevels : pixels, size, size, false, false, false);
  if (IS_PHASER_3) {
    fill(renderer, wrapper.webGLTexture, tile);
  }
  const texture = renderer.game.textures.addGLTexture(`vastmap ${++made}`, wrapper) as Phaser.Textures.Texture;
  // The data is gone after this call, and no copy is kept: a lost context loads the tiles again.
  wrapper.pixels = null;
  const destroy = (): void => {
    // Its normal map is a texture of its own. A game that has been destroyed has freed its textures itself.
    texture.dataSource = [];
    if (texture.manager) {
      texture.destroy();
    }
  };
  return { id: made, texture, channel, destroy };
}

/** @internal */
export function deviceOf(renderer: Renderer): Device<PhaserTexture> {
  let device = devices.get(renderer);
  if (!device) {
    device = { id: newDevice(), formats: () => formatsOf(renderer), upload: (tile) => upload(renderer, tile) };
    devices.set(renderer, device);
    renderer.on(Phaser.Renderer.Events.RESTORE_WEBGL, () => stage.clearTextures());
  }
  return device;
}
