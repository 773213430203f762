import { type BaseTexture, type Container, Mesh, MeshGeometry, Rectangle, type Shader, Sprite, Texture } from "pixi7";

import { Pieces, dependentOf, propKey, tileKey } from "../pieces.js";
import { GL_SUBPIXELS, snapped } from "../snapping.js";
import type { Drawing } from "../stream.js";
import type { PropQuad, Quad } from "../textures.js";
import type { Rect } from "../values.js";
import type { Pixi7Texture } from "./textures.js";

/** Makes the shader for one tile, from its picture and its channels by name. It is destroyed with the tile. */
export type MakeShader = (texture: BaseTexture, channels: Record<string, BaseTexture>) => Shader;

type View = Sprite | Mesh<Shader>;

const CORNERS = [0, 0, 1, 0, 1, 1, 0, 1];

/** @internal A map's sprites or meshes. Upright props are the map's own children, so that Pixi sorts them among the game's. */
export class Views {
  readonly #map: Container;
  readonly #ground: Container;
  readonly #shader: MakeShader | undefined;
  readonly #tiles: Pieces<Quad<Pixi7Texture>, View>;
  readonly #props: Pieces<PropQuad<Pixi7Texture>, View>;
  readonly #upright = new WeakSet<object>();
  #shown: View[] = [];

  constructor(map: Container, ground: Container, shader: MakeShader | undefined) {
    this.#map = map;
    this.#ground = ground;
    this.#shader = shader;
    const destroy = (view: View): void => view.destroy({ texture: true });
    this.#tiles = new Pieces(tileKey, (quad: Quad<Pixi7Texture>) => ground.addChild(this.#make(quad)), destroy);
    this.#props = new Pieces(propKey, (prop: PropQuad<Pixi7Texture>) => this.#make(prop), destroy);
  }

  /** Whether a child of the map is not the game's. */
  has(child: object): boolean {
    return child === this.#ground || this.#upright.has(child);
  }

  /** `toTarget` is the matrix from the map's pixels to those of the render target. */
  show({ quads, props }: Drawing<Pixi7Texture>, toTarget: number[]): void {
    const [tiles, standing] = [this.#tiles.show(quads), this.#props.show(props)];
    tiles.forEach((view, index) => this.#frame(view, { ...quads[index], ...snapped(quads[index], toTarget, GL_SUBPIXELS) }));
    standing.forEach((view, index) => this.#sort(view, props[index]));
    this.#shown = [...tiles, ...standing];
  }

  /** A Container of this version passes neither on. */
  dress(tint: Sprite["tint"], blendMode: Sprite["blendMode"]): void {
    this.#shown.forEach((view) => Object.assign(view, view instanceof Sprite ? { tint, blendMode } : { blendMode }));
  }

  clear(): void {
    this.show({ quads: [], props: [] }, []);
  }

  #make(quad: Quad<Pixi7Texture>): View {
    const geometry = (): MeshGeometry => new MeshGeometry(...([Float32Array.from(CORNERS), new Float32Array(8), Uint16Array.of(0, 1, 2, 0, 2, 3)] as never[]));
    const view = this.#shader ? new Mesh(geometry(), this.#shaderOf(quad, this.#shader)) : new Sprite(new Texture(quad.texture.base, new Rectangle(0, 0, 1, 1)));
    return Object.assign(view, { eventMode: "none" as const });
  }

  #shaderOf({ texture, channels }: Quad<Pixi7Texture>, make: MakeShader): Shader {
    return dependentOf(texture, make, () => make(texture.base, Object.fromEntries(channels.map(({ channel, base }) => [channel, base]))));
  }

  #frame(view: View, quad: Quad<Pixi7Texture>): void {
    const { texture, source, world } = quad;
    view.position.set(world.x, world.y);
    if (view instanceof Sprite) {
      showPart(view, texture.base, source);
      view.scale.set(world.width / source.width || 0, world.height / source.height || 0);
    } else if (this.#shader) {
      view.shader = this.#shaderOf(quad, this.#shader);
      const uvs = CORNERS.map((share, index) => (index % 2 ? source.y + share * source.height : source.x + share * source.width) / texture.base.width);
      view.uvBuffer.update(uvs);
      view.scale.set(world.width, world.height);
    }
  }

  #sort(view: View, prop: PropQuad<Pixi7Texture>): void {
    const parent = prop.isFlat ? this.#ground : this.#map;
    if (view.parent !== parent) {
      this.#upright.add(parent.addChild(view));
      parent.sortableChildren = true;
    }
    // The anchor moves the ground within the map.
    const { x, y } = prop.isFlat ? { x: 0, y: 0 } : this.#ground;
    this.#frame(view, { ...prop, world: { ...prop.world, x: x + prop.world.x, y: y + prop.world.y } });
    view.zIndex = prop.isFlat ? prop.depth + 1 : y + prop.depth;
    view.alpha = prop.alpha;
  }
}

function showPart(sprite: Sprite, base: BaseTexture, part: Rect): void {
  if (sprite.texture.baseTexture !== base) {
    const old = sprite.texture;
    sprite.texture = new Texture(base, new Rectangle(0, 0, 1, 1));
    old.destroy();
  }
  const { frame } = sprite.texture;
  if (frame.x !== part.x || frame.y !== part.y || frame.width !== part.width || frame.height !== part.height) {
    Object.assign(frame, part);
    sprite.texture.updateUvs();
  }
}
