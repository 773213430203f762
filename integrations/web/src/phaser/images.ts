import * as Phaser from "phaser";

import type { Quad } from "../textures.js";
import type { Rect } from "../values.js";
import type { PhaserTexture } from "./textures.js";

type Image = Phaser.GameObjects.Image;
type Look = Phaser.GameObjects.Components.Tint & Phaser.GameObjects.Components.Lighting & { width: number; height: number };

/** @internal */
export function makeImage(scene: Phaser.Scene, { texture: { texture }, source, world }: Quad<PhaserTexture>): Image {
  const { x, y, width, height } = source;
  const frame = new Phaser.Textures.Frame(texture, "part", 0, x, y, width, height);
  // Phaser's own textures are upside down, and blocks cannot be turned over.
  frame.v0 = 1 - frame.v0;
  frame.v1 = 1 - frame.v1;
  const image = new Phaser.GameObjects.Image(scene, 0, 0, texture).setFrame(frame);
  return image.setOrigin(0).setScale(world.width / width, world.height / height);
}

function mix(from: number, to: number, share: number): number {
  const channel = (shift: number): number => Math.round(Phaser.Math.Linear((from >> shift) & 255, (to >> shift) & 255, share)) << shift;
  return from === to ? from : channel(16) | channel(8) | channel(0);
}

/** The colours at a tile's corners, from those at the map's. Both go top left, top right, bottom left, bottom right. */
function cornerColors([topLeft, topRight, bottomLeft, bottomRight]: number[], tile: Rect, map: Look): number[] {
  const shares = (start: number, length: number, side: number): number[] => [start, start + length].map((edge) => Phaser.Math.Clamp(edge / side, 0, 1));
  return shares(tile.y, tile.height, map.height).flatMap((down) =>
    shares(tile.x, tile.width, map.width).map((across) => mix(mix(topLeft, topRight, across), mix(bottomLeft, bottomRight, across), down)),
  );
}

/** @internal Gives a tile its share of the map's tint and lighting. */
export function dress(image: Image, tile: Rect, map: Look): void {
  image.setTint(...cornerColors([map.tintTopLeft, map.tintTopRight, map.tintBottomLeft, map.tintBottomRight], tile, map));
  // Phaser 4.0 has one tint.
  image.setTint2?.(...cornerColors([map.tint2TopLeft, map.tint2TopRight, map.tint2BottomLeft, map.tint2BottomRight], tile, map));
  image.tintMode = map.tintMode;
  image.setLighting(map.lighting);
  if (map.lighting) {
    image.selfShadow = map.selfShadow;
  }
}
