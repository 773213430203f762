// The village's rules, which are the same in both engines. The arrows walk. Space blasts the rockfall east of the square, which opens
// the way to the shrine.

import { Canvas, TileMap } from "vastmap";

const MIST = [18, 22, 58, 165];
const RADIUS = 8;
const SPEED = 220;
const VILLAGER_SPEED = 70;
const SIGHT = 380;
const BLAST_REACH = 150;

const keys = new Set();
addEventListener("keydown", ({ code }) => keys.add(code));
addEventListener("keyup", ({ code }) => keys.delete(code));

/** The level's canvas and the mist's, as they were last saved. */
export async function openCanvases() {
  const source = await TileMap.open("/village.pmtiles");
  const canvases = { ground: await Canvas.over(source), mist: await Canvas.filled(source, MIST) };
  const saves = await caches.open("village");
  for (const [name, canvas] of Object.entries(canvases)) {
    const save = await saves.match(name);
    if (save) canvas.restore(new Uint8Array(await save.arrayBuffer()));
    setInterval(() => saves.put(name, new Response(canvas.save())), 2000);
  }
  return canvases;
}

/** `addActor(object, x, y)` makes a sprite that stands on its place. */
export class Village {
  /** By their objects. */
  villagers = new Map();

  constructor(canvases, addActor) {
    this.canvases = canvases;
    this.addActor = (object) => addActor(object, object.bounds.x + object.bounds.width / 2, object.bounds.y + object.bounds.height);
  }

  /** For the `VastMap` that shows the ground's canvas. */
  options = {
    onEnter: (object) => {
      if (object.class === "villager") this.villagers.set(object, { sprite: this.addActor(object), lamp: Number(object.id), route: [] });
    },
    onLeave: (object) => {
      this.villagers.get(object)?.sprite.destroy();
      this.villagers.delete(object);
    },
  };

  async begin({ level, solid }) {
    Object.assign(this, { level, solid });
    this.lamps = (await level.find({ class: "lamp" })).map((lamp) => lamp.points[0]);
    [this.crater] = await level.find({ name: "crater" });
    this.hero = this.addActor((await level.find({ name: "hero" }))[0]);
  }

  get actors() {
    return [this.hero, ...[...this.villagers.values()].map(({ sprite }) => sprite)];
  }

  play(seconds) {
    const axis = (plus, minus) => (keys.has(plus) - keys.has(minus)) * SPEED * seconds;
    const step = [axis("ArrowRight", "ArrowLeft"), axis("ArrowDown", "ArrowUp")];
    const { x, y } = this.solid.slide({ x: this.hero.x, y: this.hero.y, radius: RADIUS }, step);
    Object.assign(this.hero, { x, y });
    this.level.fadeProps({ x: x - 13, y: y - 46, width: 26, height: 46 }, 0.45);
    this.canvases.mist.drawPolygon(this.solid.sight([x, y], SIGHT), [0, 0, 0, 255], "erase");
    if (keys.has("Space")) this.blast();
    this.villagers.forEach((villager) => this.walk(villager, seconds));
  }

  blast() {
    const { x, y, width, height } = this.crater.bounds;
    if (Math.hypot(x + width / 2 - this.hero.x, y + height / 2 - this.hero.y) < BLAST_REACH) {
      const stamp = this.crater.image.getContext("2d").getImageData(0, 0, width, height);
      this.canvases.ground.draw(stamp, [x, y]);
      this.canvases.ground.drawSolid(stamp, [x, y], "erase");
    }
  }

  /** From lamp to lamp, or as near as the walls allow. A villager has no route while one is being looked for. */
  walk(villager, seconds) {
    const { sprite, route } = villager;
    if (route?.length > 0) {
      const [right, down] = [route[0][0] - sprite.x, route[0][1] - sprite.y];
      const share = Math.min(1, (VILLAGER_SPEED * seconds) / (Math.hypot(right, down) || 1e-9));
      sprite.x += share * right;
      sprite.y += share * down;
      if (share === 1) route.shift();
    } else if (route) {
      villager.route = undefined;
      const goal = this.lamps[++villager.lamp % this.lamps.length];
      this.solid.findPath([sprite.x, sprite.y], goal, { radius: RADIUS }).then((path) => (villager.route = path.points));
    }
  }
}
