import * as Phaser from "phaser";

import type { TextureFormat } from "../map.js";
import { type Uploaded, newDevice, stage } from "../stage.js";
import type { Device } from "../stream.js";
import type { Tile } from "../textures.js";

type Renderer = Phaser.Renderer.WebGL.WebGLRenderer;

/** @internal */
export interface PhaserTexture extends Uploaded {
  texture: Phaser.Textures.Texture;
  channel: string | undefined;
}

/** OpenGL's numbers. */
const BLOCK_FORMATS = { bc7: 0x8e8c, astc: 0x93b0 };

const devices = new WeakMap<Renderer, Device<PhaserTexture>>();
let made = 0;

function formatsOf({ compression }: Renderer): TextureFormat[] {
  const formats: TextureFormat[] = ["bc7", "astc"];
  return formats.filter((format) => (format === "bc7" ? compression.BPTC : compression.ASTC));
}

function upload(renderer: Renderer, { data, size, format, isNearest, channel }: Tile): PhaserTexture {
  const { NEAREST, LINEAR, CLAMP_TO_EDGE: CLAMP, RGBA } = renderer.gl;
  const filter = isNearest ? NEAREST : LINEAR;
  const square = { width: size, height: size };
  const pixels =
    format === "rgba" ? data : { ...square, compressed: true, internalFormat: BLOCK_FORMATS[format], mipmaps: [{ ...square, data }] };
  const wrapper = renderer.createTexture2D(0, filter, filter, CLAMP, CLAMP, RGBA, pixels, size, size, false, false, false);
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
