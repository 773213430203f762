import * as Phaser from "phaser";

import type { QuadImage } from "./images.js";

type Config = Phaser.Types.GameObjects.Shader.ShaderQuadConfig;
type Step = Parameters<Phaser.GameObjects.GameObject["renderWebGLStep"]>;

/** @internal One Shader object, which takes the place of each of a map's images in turn. */
export class MapShader {
  readonly #shader: Phaser.GameObjects.Shader;

  constructor(scene: Phaser.Scene, config: Config) {
    this.#shader = new Phaser.GameObjects.Shader(scene, config).setOrigin(0);
  }

  takeOver(image: QuadImage): QuadImage {
    image.renderWebGLStep = (...[renderer, , context, parent]: Step): void => {
      const { texture, channels, world } = image.quad;
      const shader = this.#shader.setTextures([texture, ...channels].map((plane) => plane.texture));
      shader.setTextureCoordinatesFromFrame(image.frame).setPosition(image.x, image.y).setSize(world.width, world.height);
      shader.setScrollFactor(image.scrollFactorX, image.scrollFactorY);
      shader.setUniform("uMainSampler", 0).setUniform("uAlpha", image.alpha);
      channels.forEach(({ channel }, index) => shader.setUniform(channel as string, index + 1));
      shader.renderWebGLStep(renderer, shader, context, parent);
    };
    return image;
  }

  destroy(): void {
    this.#shader.destroy();
  }
}
