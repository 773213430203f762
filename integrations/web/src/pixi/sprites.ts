import { Rectangle, Sprite, Texture } from "pixi.js";

import type { Quad } from "../textures.js";
import { type PixiTexture, dependentOf } from "./textures.js";

/** The coarsest grid that OpenGL allows a rasteriser, in parts of a pixel. */
const SUBPIXELS = 16;

/** @internal */
export function makeSprite({ texture }: Quad<PixiTexture>): Sprite {
  return new Sprite(new Texture({ source: texture.source, frame: new Rectangle(), dynamic: true }));
}

/** @internal Makes a sprite show a prop. Props of one picture share a Texture. */
export function showProp(sprite: Sprite, { texture, source: { x, y, width, height }, world }: Quad<PixiTexture>): void {
  const make = (): Texture => new Texture({ source: texture.source, frame: new Rectangle(x, y, width, height) });
  sprite.texture = dependentOf(texture, `${x} ${y} ${width} ${height}`, make);
  sprite.scale.set(world.width / width, world.height / height);
}

/**
 * @internal A rasteriser moves each corner onto its grid and the picture with it, which would shift every tile by a little of its own.
 * So the edges are put on that grid here, and the texels stay where they are.
 */
export function place(sprite: Sprite, { source, world }: Quad<PixiTexture>, [a, b, c, d, tx, ty]: number[]): void {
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
