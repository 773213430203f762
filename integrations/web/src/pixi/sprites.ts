import { Rectangle, Sprite, Texture } from "pixi.js";

import { dependentOf } from "../pieces.js";
import { snapped } from "../snapping.js";
import type { Quad } from "../textures.js";
import type { PixiTexture } from "./textures.js";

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

/** @internal Puts a tile's edges on the target's grid. */
export function place(sprite: Sprite, quad: Quad<PixiTexture>, toTarget: number[], subpixels: number): void {
  const { source, world } = snapped(quad, toTarget, subpixels);
  const { frame } = sprite.texture;
  if (world.x !== sprite.x || world.y !== sprite.y || source.width !== frame.width || source.height !== frame.height) {
    Object.assign(frame, source);
    sprite.texture.update();
    sprite.position.set(world.x, world.y);
    sprite.scale.set(quad.world.width / quad.source.width, quad.world.height / quad.source.height);
  }
}
