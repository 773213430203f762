import { Mesh, MeshGeometry, type Shader, type TextureSource } from "pixi.js";

import { dependentOf } from "../pieces.js";
import type { Quad } from "../textures.js";
import type { PixiTexture } from "./textures.js";

/** Makes the shader for one tile, from its picture and its channels by name. It is destroyed with the tile. */
export type MakeShader = (texture: TextureSource, channels: Record<string, TextureSource>) => Shader;

/** @internal A quad that a game's shader draws. Its `aPosition` and `aUV` are those of any Mesh. */
export class QuadMesh extends Mesh<MeshGeometry, Shader> {
  readonly #makeShader: MakeShader;

  constructor(makeShader: MakeShader) {
    super({ geometry: new MeshGeometry({}) });
    this.#makeShader = makeShader;
  }

  show({ texture, channels, source, world }: Quad<PixiTexture>): void {
    const named = (): Record<string, TextureSource> => Object.fromEntries(channels.map(({ channel, source }) => [channel, source]));
    this.shader = dependentOf(texture, this.#makeShader, () => this.#makeShader(texture.source, named()));
    const edges = [source.x, source.y, source.x + source.width, source.y + source.height];
    const [left, top, right, bottom] = edges.map((edge) => edge / texture.source.width);
    const uvs = Float32Array.of(left, top, right, top, right, bottom, left, bottom);
    if (uvs.some((uv, index) => uv !== this.geometry.uvs[index])) {
      this.geometry.uvs = uvs;
    }
    this.scale.set(world.width, world.height);
  }

  override destroy(): void {
    const { geometry } = this;
    super.destroy();
    geometry.destroy(true);
  }
}
