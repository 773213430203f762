import * as Phaser from "phaser";

import type { Quad } from "../textures.js";
import type { Rect } from "../values.js";
import type { PhaserTexture } from "./textures.js";
import { IS_PHASER_3 } from "./version.js";

type Look = Phaser.GameObjects.Components.Tint & Phaser.GameObjects.Components.Lighting & { width: number; height: number };

/** What Phaser 3 has in place of a tint mode and lighting. */
interface Look3 {
  tintFill: boolean;
  pipeline: object | null;
  defaultPipeline: object | null;
}

/** @internal A tile or a prop. */
export class QuadImage extends Phaser.GameObjects.Image {
  quad: Quad<PhaserTexture>;

  constructor(map: Phaser.GameObjects.Container, quad: Quad<PhaserTexture>) {
    super(map.scene, 0, 0, quad.texture.texture);
    // Its normals turn with its parent.
    this.parentContainer = map;
    this.quad = quad;
    this.#frame();
  }

  show(quad: Quad<PhaserTexture>): void {
    const { texture, source } = this.quad;
    const { x, y, width, height } = quad.source;
    this.quad = quad;
    if (texture !== quad.texture || source.x !== x || source.y !== y || source.width !== width || source.height !== height) {
      this.#frame();
    }
  }

  #frame(): void {
    const { texture: { texture }, channels, source: { x, y, width, height }, world } = this.quad;
    const normals = channels.find(({ channel }) => channel === "normal");
    texture.dataSource = normals ? [normals.texture.source[0]] : [];
    const frame = new Phaser.Textures.Frame(texture, "part", 0, x, y, width, height);
    // Phaser 4's own textures are upside down, and blocks cannot be turned over.
    if (!IS_PHASER_3) {
      frame.v0 = 1 - frame.v0;
      frame.v1 = 1 - frame.v1;
    }
    this.setFrame(frame).setOrigin(0).setScale(world.width / width, world.height / height);
  }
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
export function dress(image: QuadImage, map: Look, hasShader: boolean): void {
  const tile = image.quad.world;
  image.setTint(...cornerColors([map.tintTopLeft, map.tintTopRight, map.tintBottomLeft, map.tintBottomRight], tile, map));
  if (IS_PHASER_3) {
    const [own, { tintFill, pipeline }] = [image, map] as unknown as Look3[];
    own.tintFill = tintFill;
    if (!hasShader) {
      own.pipeline = pipeline ?? own.defaultPipeline;
    }
    return;
  }
  // Phaser 4.0 has one tint.
  image.setTint2?.(...cornerColors([map.tint2TopLeft, map.tint2TopRight, map.tint2BottomLeft, map.tint2BottomRight], tile, map));
  image.tintMode = map.tintMode;
  image.setLighting(map.lighting);
  if (map.lighting) {
    image.selfShadow = map.selfShadow;
  }
}
