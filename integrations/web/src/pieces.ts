import type { PropQuad, Quad } from "./textures.js";

/** A tile's piece always shows the same texels. */
export function tileKey({ texture, level, world }: Quad<{ id: number }>): string {
  return `${texture.id} ${level} ${world.x} ${world.y} ${world.width} ${world.height}`;
}

/** A prop's piece lasts through the frames of its animation. */
export function propKey({ prop, world }: PropQuad<unknown>): string {
  return `${prop} ${world.x} ${world.y}`;
}

/** An engine's object for each quad, kept for as long as a quad with the same key is drawn. */
export class Pieces<Drawn, Piece> {
  readonly #keyOf: (quad: Drawn) => string;
  readonly #make: (quad: Drawn) => Piece;
  readonly #drop: (piece: Piece) => void;
  #pieces = new Map<string, Piece>();

  constructor(keyOf: (quad: Drawn) => string, make: (quad: Drawn) => Piece, drop: (piece: Piece) => void) {
    this.#keyOf = keyOf;
    this.#make = make;
    this.#drop = drop;
  }

  /** Returns them in the quads' order. */
  show(quads: Drawn[]): Piece[] {
    const before = this.#pieces;
    this.#pieces = new Map();
    for (const quad of quads) {
      let key = this.#keyOf(quad);
      // Two repeats of one prop may be cropped to one corner.
      while (this.#pieces.has(key)) {
        key += "+";
      }
      this.#pieces.set(key, before.get(key) ?? this.#make(quad));
      before.delete(key);
    }
    before.forEach((piece) => this.#drop(piece));
    return [...this.#pieces.values()];
  }
}

/** @internal What is made from a texture under a key, and goes with it. */
export function dependentOf<Dependent extends { destroy(): void }>(texture: { dependents: Map<unknown, { destroy(): void }> }, key: unknown, make: () => Dependent): Dependent {
  if (!texture.dependents.has(key)) {
    texture.dependents.set(key, make());
  }
  return texture.dependents.get(key) as Dependent;
}
