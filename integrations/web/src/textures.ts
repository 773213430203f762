import type { TextureFormat } from "./map.js";
import type { Rect } from "./values.js";

/** A decoded tile, to be made into a texture. */
export interface Tile {
  /** It is valid only during the call. */
  data: Uint8Array;
  /** Its width and its height. */
  size: number;
  format: TextureFormat;
  isOpaque: boolean;
  /** Whether it is to be drawn with hard pixel edges. */
  isNearest: boolean;
  /** Whether it holds data, which is never premultiplied. */
  isData: boolean;
  /** The name of the channel that it is, unless it is the picture. */
  channel: string | undefined;
}

/** A textured rectangle to draw. A layer's quads never overlap. */
export interface Quad<Texture> {
  texture: Texture;
  /** Those of its map's channels, in their order. They are laid out as `texture` is. */
  channels: Texture[];
  /** That of its tile: a coarser or finer one while the right one loads. */
  level: number;
  /** The part of the texture, in texels. */
  source: Rect;
  /** Where it lies on the map. */
  world: Rect;
  /** The x and y of its corners on the screen, clockwise from its top left, for a view with a centre. */
  screen: Float64Array;
}

/** @internal A prop to draw, or a piece of a large one. */
export interface PropQuad<Texture> extends Quad<Texture> {
  /** Negative from far away, where a quad has many props. */
  prop: number;
  isFlat: boolean;
  /** The map's y to sort it by, or a flat one's order among those. */
  depth: number;
  alpha: number;
}

/** How many numbers a quad has before those of its channels, and a prop before those of its quad. */
const QUAD_NUMBERS = 19;
const PROP_NUMBERS = 4;

function rectAt(numbers: Float64Array, at: number): Rect {
  return { x: numbers[at], y: numbers[at + 1], width: numbers[at + 2], height: numbers[at + 3] };
}

/** @internal The textures that the WebAssembly knows by numbers. It calls `create` and `release`. */
export class TextureTable<Texture> {
  readonly #make: (tile: Tile, device: number) => Texture;
  readonly #textures = new Map<number, Texture>();
  readonly #released: Texture[] = [];
  #made = 0;

  constructor(make: (tile: Tile, device: number) => Texture) {
    this.#make = make;
  }

  create(data: Uint8Array, facts: Omit<Tile, "data">, device: number): number {
    this.#textures.set(++this.#made, this.#make({ data, ...facts }, device));
    return this.#made;
  }

  // An exception must not cross the WebAssembly, so the game hears of these afterwards.
  release(number: number): void {
    this.#released.push(this.#textures.get(number) as Texture);
    this.#textures.delete(number);
  }

  takeReleased(): Texture[] {
    return this.#released.splice(0);
  }

  quadsOf(numbers: Float64Array): Quad<Texture>[] {
    const quads = [];
    for (let at = 0; at < numbers.length; ) {
      const quad = this.#quadAt(numbers, at);
      quads.push(quad);
      at += QUAD_NUMBERS + quad.channels.length;
    }
    return quads;
  }

  propsOf(numbers: Float64Array): PropQuad<Texture>[] {
    const props = [];
    for (let at = 0; at < numbers.length; ) {
      const quad = this.#quadAt(numbers, at + PROP_NUMBERS);
      props.push(Object.assign(quad, { prop: numbers[at], isFlat: numbers[at + 1] === 1, depth: numbers[at + 2], alpha: numbers[at + 3] }));
      at += PROP_NUMBERS + QUAD_NUMBERS + quad.channels.length;
    }
    return props;
  }

  #quadAt(numbers: Float64Array, at: number): Quad<Texture> {
    const channels = [];
    for (let index = 0; index < numbers[at + QUAD_NUMBERS - 1]; index++) {
      channels.push(this.#textures.get(numbers[at + QUAD_NUMBERS + index]) as Texture);
    }
    return {
      texture: this.#textures.get(numbers[at]) as Texture,
      channels,
      level: numbers[at + 1],
      source: rectAt(numbers, at + 2),
      world: rectAt(numbers, at + 6),
      screen: numbers.subarray(at + 10, at + 18),
    };
  }
}
