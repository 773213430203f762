import type { Quad } from "./textures.js";
import type { Rect } from "./values.js";

/** @internal The coarsest grid that OpenGL allows a rasteriser, in parts of a pixel. */
export const GL_SUBPIXELS = 16;

/**
 * @internal A rasteriser moves each corner onto its grid and the picture with it, which would shift every tile by a little of its own.
 * So the edges are put on that grid here, and the texels stay where they are. The matrix is from the map to the target's pixels.
 */
export function snapped({ source, world }: Quad<unknown>, [a, b, c, d, tx, ty]: number[], subpixels: number): { source: Rect; world: Rect } {
  const isUpright = b === 0 && c === 0 && a !== 0 && d !== 0;
  const onGrid = (edge: number, scale: number, shift: number): number =>
    isUpright ? (Math.round((edge * scale + shift) * subpixels) / subpixels - shift) / scale : edge;
  const [left, right] = [world.x, world.x + world.width].map((x) => onGrid(x, a, tx));
  const [top, bottom] = [world.y, world.y + world.height].map((y) => onGrid(y, d, ty));
  const [across, down] = [world.width / source.width, world.height / source.height];
  return {
    world: { x: left, y: top, width: right - left, height: bottom - top },
    source: { x: source.x + (left - world.x) / across, y: source.y + (top - world.y) / down, width: (right - left) / across, height: (bottom - top) / down },
  };
}
