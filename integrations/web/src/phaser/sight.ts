import type * as Phaser from "phaser";

import { Pieces, propKey, tileKey } from "../pieces.js";
import type { Drawing } from "../stream.js";
import type { PropQuad, Quad } from "../textures.js";
import type { QuadImage } from "./images.js";
import type { PhaserTexture } from "./textures.js";

type GameObject = Phaser.GameObjects.GameObject;

/** @internal An image or a child of the game's, and the y within the map that it is sorted by. */
export interface Item {
  object: GameObject;
  y: number;
}

/** @internal The images that one camera draws of a map. */
export class Sight {
  readonly #tiles: Pieces<Quad<PhaserTexture>, QuadImage>;
  readonly #props: Pieces<PropQuad<PhaserTexture>, QuadImage>;

  constructor(make: (quad: Quad<PhaserTexture>) => QuadImage) {
    this.#tiles = new Pieces(tileKey, make, (image) => image.destroy());
    this.#props = new Pieces<PropQuad<PhaserTexture>, QuadImage>(propKey, make, (image) => image.destroy());
  }

  /** From the bottom up. `toLocal` takes a y of the map's pixels to one within its object. */
  show({ quads, props }: Drawing<PhaserTexture>, toLocal: (y: number) => number): Item[] {
    const items: Item[] = this.#tiles.show(quads).map((object) => ({ object, y: -Infinity }));
    for (const [index, image] of this.#props.show(props).entries()) {
      const prop = props[index];
      image.setAlpha(prop.alpha).show(prop);
      items.push({ object: image, y: prop.isFlat ? -Infinity : toLocal(prop.depth) });
    }
    return items;
  }

  destroy(): void {
    this.#tiles.show([]);
    this.#props.show([]);
  }
}

/** @internal Puts each child before the first prop that has its depth or a greater one. The children keep their order. */
export function withChildren(images: Item[], children: GameObject[]): Item[] {
  const items: Item[] = [];
  let next = 0;
  for (const object of children as (GameObject & { depth: number })[]) {
    while (next < images.length && images[next].y < object.depth) {
      items.push(images[next++]);
    }
    // One without a depth stays with the ground.
    items.push({ object, y: object.depth || -Infinity });
  }
  return items.concat(images.slice(next));
}
