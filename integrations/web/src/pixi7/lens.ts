import { Container, type DisplayObject, Matrix, Rectangle, type Renderer } from "pixi7";

import type { Lens } from "../stream.js";

function lineage(node: DisplayObject): DisplayObject[] {
  return node.parent ? [node, ...lineage(node.parent)] : [node];
}

/** Pixi does not work it out for what is hidden. */
function worldTransform(node: DisplayObject): Matrix {
  const transform = new Matrix();
  for (const above of lineage(node)) {
    above.transform.updateLocalTransform();
    transform.prepend(above.localTransform);
  }
  return transform;
}

function scaled({ a, b, c, d, tx, ty }: Matrix, resolution: number): number[] {
  return [a, b, c, d, tx, ty].map((entry) => entry * resolution);
}

/** @internal How the target that is being rendered sees a container, within its masks. Also gives the matrix to the whole target. */
export function targetLens(container: Container, renderer: Renderer): { target: object; lens: Lens; toTarget: number[] } {
  // Under a filter, the render's own target and transform wait on the filters' stack.
  const [bottom, first] = renderer.filter.defaultFilterStack;
  const texture = first ? bottom.renderTexture : renderer.renderTexture.current;
  const given = first ? first.transform : renderer.projection.transform;
  const { width, height } = texture ?? renderer.screen;
  const { resolution } = texture ?? renderer;
  const seen = new Rectangle(0, 0, width, height);
  for (const { mask } of given ? [] : lineage(container)) {
    if (mask instanceof Container) {
      seen.fit(mask.getBounds(true).ceil());
    }
  }
  const transform = worldTransform(container).prepend(given ?? Matrix.IDENTITY);
  const matrix = scaled(transform.clone().translate(-seen.x, -seen.y), resolution);
  return { target: texture ?? renderer, lens: { matrix, viewport: [seen.width * resolution, seen.height * resolution] }, toTarget: scaled(transform, resolution) };
}

/** @internal How a renderer's screen, or else the whole window, would see a container. */
export function screenLens(container: Container, renderer: Renderer | undefined): Lens {
  const resolution = renderer?.resolution ?? devicePixelRatio;
  const { width, height } = renderer?.screen ?? { width: innerWidth, height: innerHeight };
  return { matrix: scaled(worldTransform(container), resolution), viewport: [width * resolution, height * resolution] };
}
