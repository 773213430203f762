// Phaser sorts a scene's objects by depth, and a map is one of them. So that its props can lie between the others, the map is drawn
// in slices: each camera's list gets a stand-in for the ground, and one more before each object that follows.
import type * as Phaser from "phaser";

type GameObject = Phaser.GameObjects.GameObject;
type Step = Parameters<GameObject["renderWebGLStep"]>;

/**
 * @internal Gives what draws a slice, unless the map has no props. A slice ends before the first prop that has the depth `until` in the
 * scene, or a greater one. For the first, that is minus infinity.
 */
export type Slicer = () => ((until: number, step: Step) => void) | undefined;

const slicers = new WeakMap<GameObject, Slicer>();
const prepared = new WeakSet<Phaser.Cameras.Scene2D.CameraManager>();

function interleave(visible: GameObject[]): GameObject[] {
  const begun: ((until: number) => void)[] = [];
  const list: GameObject[] = [];
  for (const child of visible as (GameObject & { depth: number; blendMode: number; mask?: unknown })[]) {
    begun.forEach((addSlice) => addSlice(child.depth));
    const draw = slicers.get(child)?.();
    if (!draw) {
      list.push(child);
      continue;
    }
    const addSlice = (until: number): void => {
      const render = (...step: Step): void => draw(until, step);
      const standIn = { type: child.type, mask: child.mask, blendMode: child.blendMode, renderWebGLStep: render, renderWebGL: render };
      list.push(standIn as unknown as GameObject);
    };
    addSlice(-Infinity);
    begun.push(addSlice);
  }
  begun.forEach((addSlice) => addSlice(Infinity));
  return list;
}

/** @internal */
export function sortAmongSiblings(map: GameObject, slicer: Slicer): void {
  const { cameras } = map.scene;
  slicers.set(map, slicer);
  if (!prepared.has(cameras)) {
    prepared.add(cameras);
    const getVisibleChildren = cameras.getVisibleChildren.bind(cameras);
    cameras.getVisibleChildren = (...words) => interleave(getVisibleChildren(...words));
  }
}
