import * as Phaser from "phaser";

import type { QuadImage } from "./images.js";

type Config = Phaser.Types.GameObjects.Shader.ShaderQuadConfig;

/** As far as it is used here. The types that are installed are Phaser 4's. */
interface Pipeline {
  gl: WebGLRenderingContext;
  onBind(image?: Shaded): void;
  flush(): void;
  set1i(name: string, value: number): void;
  set1f(name: string, value: number): void;
}

type Shaded = QuadImage & Pick<Config, "setupUniforms">;

/** By their sources. Phaser 3 throws when a pipeline is destroyed, so each is kept for the next map with that shader. */
const pipelines = new WeakMap<Phaser.Game, Map<string, Pipeline>>();

function makePipeline({ game, renderer }: Phaser.Scene, { fragmentSource, vertexSource }: Config, name: string): Pipeline {
  const { SinglePipeline } = (Phaser.Renderer.WebGL as unknown as { Pipelines: { SinglePipeline: new (config: object) => Pipeline } }).Pipelines;
  const pipeline = new SinglePipeline({ game, fragShader: fragmentSource, ...(vertexSource && { vertShader: vertexSource }) });
  (renderer as unknown as { pipelines: { add(name: string, pipeline: Pipeline): void } }).pipelines.add(name, pipeline);
  pipeline.onBind = (image): void => {
    const { gl } = pipeline;
    pipeline.flush();
    pipeline.set1f("uAlpha", image?.alpha ?? 1);
    image?.setupUniforms?.((name: string, value: number | number[]) => setUniform(pipeline, name, [value].flat()));
    for (const [index, { channel, texture }] of (image?.quad.channels ?? []).entries()) {
      pipeline.set1i(channel as string, index + 1);
      gl.activeTexture(gl.TEXTURE1 + index);
      gl.bindTexture(gl.TEXTURE_2D, texture.source[0].glTexture?.webGLTexture ?? null);
    }
    gl.activeTexture(gl.TEXTURE0);
  };
  return pipeline;
}

/** @internal A game's shader in Phaser 3, as a pipeline that draws one image at a time. */
export class MapPipeline {
  readonly #parts: { pipeline: Pipeline } & Pick<Config, "setupUniforms">;

  constructor(scene: Phaser.Scene, config: Config) {
    const known = pipelines.get(scene.game) ?? new Map<string, Pipeline>();
    const sources = `${config.vertexSource}\n${config.fragmentSource}`;
    const pipeline = known.get(sources) ?? makePipeline(scene, config, `vastmap ${known.size}`);
    pipelines.set(scene.game, known.set(sources, pipeline));
    this.#parts = { pipeline, setupUniforms: config.setupUniforms };
  }

  takeOver(image: QuadImage): QuadImage {
    return Object.assign(image, this.#parts);
  }

  destroy(): void {}
}

function setUniform(pipeline: Pipeline, name: string, values: number[]): void {
  (pipeline as unknown as Record<string, (name: string, values: number[]) => void>)[`set${values.length}fv`](name, values);
}
