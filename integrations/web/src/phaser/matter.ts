import type * as Phaser from "phaser";

import type { Outline, SolidOptions } from "../solid.js";
import { type Pair, failure } from "../values.js";

/** What each static body is made with, such as its friction and its collision filter. */
export type MatterOptions = Phaser.Types.Physics.Matter.MatterBodyConfig;

type Vertex = { x: number; y: number };

/** How far a piece's side goes on past its corner, how deep it dips there, and at how many places that is checked. */
const [TAPER, DIP, CHECKS] = [12, 1.2, 16];
/** The side of an outline's square. */
const SQUARE = 256;

/** Where a map lies, and what it has. */
export interface Ground {
  toWorld(pixel: Pair): Vertex;
  isSolid(pixel: Pair): boolean;
}

/** Matter has only convex shapes. Upright trapezoids have no long slivers, which it would push a body along the wrong way. */
function trapezoidsOf({ outer, holes }: Outline["polygons"][number]): Pair[][] {
  const rings = [outer, ...holes];
  const sides = rings.flatMap((ring) => ring.map((point, index) => [point, ring[(index + 1) % ring.length]].sort((a, b) => a[0] - b[0])));
  const yAt = ([[x0, y0], [x1, y1]]: Pair[], x: number): number => y0 + ((y1 - y0) * (x - x0)) / (x1 - x0);
  const cuts = [...new Set(rings.flat().map(([x]) => x))].sort((a, b) => a - b);
  const pieces: { top: Pair[]; bottom: Pair[]; left: number; right: number }[] = [];
  for (const [index, right] of cuts.slice(1).entries()) {
    const left = cuts[index];
    const crossing = sides.filter(([a, b]) => a[0] <= left && b[0] >= right);
    crossing.sort((a, b) => yAt(a, (left + right) / 2) - yAt(b, (left + right) / 2));
    for (let side = 0; side < crossing.length; side += 2) {
      const [top, bottom] = crossing.slice(side);
      const begun = pieces.find((piece) => piece.right === left && piece.top === top && piece.bottom === bottom);
      if (begun) {
        begun.right = right;
      } else {
        pieces.push({ top, bottom, left, right });
      }
    }
  }
  return pieces.map(({ top, bottom, left, right }) => {
    const corners: Pair[] = [[left, yAt(top, left)], [right, yAt(top, right)], [right, yAt(bottom, right)], [left, yAt(bottom, left)]];
    return corners.filter(([x, y], index) => Math.hypot(x - corners[(index + 1) % 4][0], y - corners[(index + 1) % 4][1]) > 1e-6);
  });
}

/** A body would trip over a corner that lies in the surface, so the sides go on into the neighbouring pieces. Their hull is the shape. */
function tapered(corners: Pair[], { isSolid }: Ground): Pair[] {
  const isBuried = ([x0, y0]: Pair, [x1, y1]: Pair): boolean =>
    Array.from({ length: CHECKS }).every((_, step) => isSolid([x0 + ((x1 - x0) * step) / CHECKS, y0 + ((y1 - y0) * step) / CHECKS]));
  const tips = [1, -1].flatMap((turn) =>
    corners.flatMap(([x, y], index): Pair[] => {
      const [before, after] = [-turn, turn].map((step) => corners[(index + step + corners.length) % corners.length]);
      const length = Math.hypot(x - before[0], y - before[1]);
      const [dx, dy] = [(x - before[0]) / length, (y - before[1]) / length];
      const point = (ahead: number, deep: number): Pair => [x + ahead * dx - turn * deep * dy, y + ahead * dy + turn * deep * dx];
      const isSurface = !isSolid(point(-length / 2, -1.5));
      const tip = point(TAPER, DIP);
      return isSurface && isBuried(tip, point(0, DIP)) && isBuried(tip, after) ? [tip] : [];
    }),
  );
  return [...corners, ...tips];
}

/** @internal Keeps a scene's Matter world in step with a map's outlines, and passes those on to the game's own listeners. */
export function matterListeners(scene: Phaser.Scene, options: MatterOptions, game: SolidOptions, ground: Ground): SolidOptions {
  const { matter } = scene;
  if (!matter) {
    throw failure("usage", 'the `matter` option needs Matter; make the game with `physics: { default: "matter" }`');
  }
  const bodies = new Map<Outline, MatterJS.BodyType[]>();
  const bodyOf = (corners: Pair[]): MatterJS.BodyType => {
    const vertices = matter.vertices.clockwiseSort(matter.vertices.hull(tapered(corners, ground).map(ground.toWorld)));
    return matter.body.create({ ...options, isStatic: true, vertices, position: matter.vertices.centre(vertices) } as MatterJS.IChamferableBodyDefinition);
  };
  const add = (outline: Outline): void => {
    const made = outline.polygons.flatMap(trapezoidsOf).map(bodyOf);
    bodies.set(outline, made);
    matter.world.add(made);
  };
  const remove = (outline: Outline): void => {
    // The world is gone first when a scene shuts down.
    matter.world?.remove(bodies.get(outline) ?? []);
    bodies.delete(outline);
  };
  let lastRemoved: Outline | undefined;
  return {
    onOutlineAdded(outline) {
      // A square that has changed is removed and added at once. Its neighbours reach into it, so they are made anew.
      const hasChanged = lastRemoved && gapBetween(lastRemoved, outline) === 0;
      for (const neighbour of [...bodies.keys()].filter((other) => hasChanged && gapBetween(other, outline) <= SQUARE)) {
        remove(neighbour);
        add(neighbour);
      }
      add(outline);
      game.onOutlineAdded?.(outline);
    },
    onOutlineRemoved(outline) {
      remove(outline);
      lastRemoved = outline;
      game.onOutlineRemoved?.(outline);
    },
  };
}

function gapBetween({ bounds: a }: Outline, { bounds: b }: Outline): number {
  return Math.max(Math.abs(a.x - b.x), Math.abs(a.y - b.y));
}
