import { Bounds, Container, Matrix, type Renderer } from "pixi.js";

import type { Lens } from "../stream.js";

/** @internal A container and those above it. While Pixi renders one, that has no parent. */
export function lineage(container: Container): Container[] {
  return container.parent ? [container, ...lineage(container.parent)] : [container];
}

/** What a mask lets through, in the target's units. */
function maskBounds(container: Container): Bounds | undefined {
  const { mask } = container;
  if (!(mask instanceof Container) || container._maskOptions?.inverse) {
    return undefined;
  }
  // Pixi leaves a mask out of every measurement, its own too.
  const { measurable } = mask;
  mask.measurable = true;
  const bounds = mask.getBounds();
  mask.measurable = measurable;
  return bounds;
}

/** @internal How the target that is being rendered sees a container, within its masks. Also gives the matrix to the whole target. */
export function targetLens(container: Container, renderer: Renderer): { lens: Lens; toTarget: number[] } {
  const { rootRenderTarget, rootViewPort } = renderer.renderTarget;
  const { resolution } = rootRenderTarget;
  const transform = new Matrix();
  const seen = new Bounds(0, 0, rootViewPort.width / resolution, rootViewPort.height / resolution);
  for (const above of lineage(container)) {
    // The root's is the transform that the render was given.
    if (above.parent) {
      above.updateLocalTransform();
    }
    transform.prepend(above.localTransform);
    const mask = maskBounds(above);
    if (mask) {
      seen.fitBounds(Math.floor(mask.minX), Math.ceil(mask.maxX), Math.floor(mask.minY), Math.ceil(mask.maxY));
    }
  }
  const { a, b, c, d, tx, ty } = transform;
  const physical = (numbers: number[]): number[] => numbers.map((number) => number * resolution);
  const [width, height] = physical([seen.width, seen.height]);
  return {
    lens: { matrix: physical([a, b, c, d, tx - seen.minX, ty - seen.minY]), viewport: [width, height] },
    toTarget: physical([a, b, c, d, tx, ty]),
  };
}

/** @internal How a renderer's screen, or else the whole window, would see a container. */
export function screenLens(container: Container, renderer: Renderer | undefined): Lens {
  const { a, b, c, d, tx, ty } = container.getGlobalTransform(new Matrix(), false);
  const resolution = renderer?.resolution ?? devicePixelRatio;
  const { width, height } = renderer?.screen ?? { width: innerWidth, height: innerHeight };
  return { matrix: [a, b, c, d, tx, ty].map((entry) => entry * resolution), viewport: [width * resolution, height * resolution] };
}
