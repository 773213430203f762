import { type Container, Sprite } from "pixi.js";

import { Pieces, propKey, tileKey } from "../pieces.js";
import type { Drawing } from "../stream.js";
import type { PropQuad, Quad } from "../textures.js";
import { type MakeShader, QuadMesh } from "./meshes.js";
import { makeSprite, place, showProp } from "./sprites.js";
import type { PixiTexture } from "./textures.js";

type View = Sprite | QuadMesh;

/** @internal A map's sprites or meshes. Upright props are the map's own children, so that Pixi sorts them among the game's. */
export class Views {
  readonly #map: Container;
  readonly #ground: Container;
  readonly #tiles: Pieces<Quad<PixiTexture>, View>;
  readonly #props: Pieces<PropQuad<PixiTexture>, View>;
  readonly #upright = new WeakSet<Container>();

  constructor(map: Container, ground: Container, shader: MakeShader | undefined) {
    this.#map = map;
    this.#ground = ground;
    this.#tiles = new Pieces(
      tileKey,
      (quad: Quad<PixiTexture>): View => ground.addChild(shader ? new QuadMesh(shader) : makeSprite(quad)),
      (view) => view.destroy({ texture: true }),
    );
    this.#props = new Pieces(
      propKey,
      (): View => Object.assign(shader ? new QuadMesh(shader) : new Sprite(), { eventMode: "none", measurable: false }),
      (view) => view.destroy(),
    );
  }

  /** Whether a child of the map is not the game's. */
  has(child: Container): boolean {
    return child === this.#ground || this.#upright.has(child);
  }

  /** `toTarget` is the matrix from the map's pixels to those of the render target. */
  show({ quads, props }: Drawing<PixiTexture>, toTarget: number[], subpixels: number): void {
    for (const [index, view] of this.#tiles.show(quads).entries()) {
      const quad = quads[index];
      if (view instanceof Sprite) {
        place(view, quad, toTarget, subpixels);
      } else {
        view.show(quad);
        view.position.copyFrom(quad.world);
      }
    }
    for (const [index, view] of this.#props.show(props).entries()) {
      if (view instanceof Sprite) {
        showProp(view, props[index]);
      } else {
        view.show(props[index]);
      }
      this.#sort(view, props[index]);
    }
  }

  clear(): void {
    this.#tiles.show([]);
    this.#props.show([]);
  }

  #sort(view: View, { isFlat, depth, alpha, world }: PropQuad<PixiTexture>): void {
    const parent = isFlat ? this.#ground : this.#map;
    if (view.parent !== parent) {
      this.#upright.add(parent.addChild(view));
    }
    // The anchor moves the ground within the map.
    const { x, y } = isFlat ? { x: 0, y: 0 } : this.#ground;
    view.position.set(x + world.x, y + world.y);
    view.zIndex = isFlat ? depth + 1 : y + depth;
    view.alpha = alpha;
  }
}
