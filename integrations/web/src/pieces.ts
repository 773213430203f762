import type { Quad } from "./textures.js";

/** An engine's object for each quad, kept for as long as the quad is drawn. */
export class Pieces<Texture extends { id: number }, Piece> {
  readonly #make: (quad: Quad<Texture>) => Piece;
  readonly #drop: (piece: Piece) => void;
  #pieces = new Map<string, Piece>();

  constructor(make: (quad: Quad<Texture>) => Piece, drop: (piece: Piece) => void) {
    this.#make = make;
    this.#drop = drop;
  }

  /** Returns them in the quads' order. */
  show(quads: Quad<Texture>[]): Piece[] {
    const before = this.#pieces;
    this.#pieces = new Map();
    for (const quad of quads) {
      const key = `${quad.texture.id} ${quad.level} ${quad.world.x} ${quad.world.y} ${quad.world.width} ${quad.world.height}`;
      this.#pieces.set(key, before.get(key) ?? this.#make(quad));
      before.delete(key);
    }
    before.forEach((piece) => this.#drop(piece));
    return [...this.#pieces.values()];
  }
}
