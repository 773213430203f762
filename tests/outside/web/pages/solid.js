// The hill and the yard.

import { Canvas, TileMap } from "vastmap";

function disc(side) {
  const data = new Uint8Array(4 * side * side);
  for (let index = 0; index < side * side; index++) {
    const distance = Math.hypot((index % side) + 0.5 - side / 2, Math.floor(index / side) + 0.5 - side / 2);
    data[4 * index + 3] = distance < side / 2 ? 255 : 0;
  }
  return { width: side, height: side, data };
}

/** Enemies find the hero, with the manual's snippet. */
export async function chase({ app, look }, snippet, { shoot, until }) {
  const { Graphics } = await import("pixi.js");
  const { VastMap } = await import("vastmap/pixi");
  const figure = (x, y, color) => Object.assign(new Graphics().circle(0, 0, 8).fill(color), { x, y });
  const hero = figure(420, 400, 0xffffff);
  const enemies = [figure(700, 400, 0xff0000), figure(560, 560, 0xff0000), figure(240, 330, 0xff0000)];
  const names = { Canvas, TileMap, VastMap, app, hero, enemies, keys: { x: 0, y: 0 } };
  look([512, 400], 1);
  const run = new (async () => {}).constructor(...Object.keys(names), `${snippet}; return { level, ground, mist };`);
  const { level, ground, mist } = await run(...Object.values(names));
  await until(() => enemies.every((enemy) => enemy.route));
  const routes = level.addChild(new Graphics());
  enemies.forEach((enemy) => routes.poly([[enemy.x, enemy.y], ...enemy.route].flat(), false).stroke({ width: 2, color: 0xff0000 }));
  const pictures = { fog: await shoot(level, mist) };
  mist.alpha = 0.55;
  pictures.routes = await shoot(level, mist);

  const steps = [];
  app.ticker.add(() => steps.push(...enemies.map(({ x, y }) => [x, y])));
  await until(() => enemies.every(({ x, y }) => Math.hypot(x - hero.x, y - hero.y) < 5));

  const stop = new AbortController();
  const aborted = level.solid.findPath([1, 1], [900, 700], { signal: stop.signal }).catch((error) => error.kind);
  stop.abort();
  let isCut = false;
  await level.solid.findPath([420, 400], [560, 400], { radius: 4, onCut: () => (isCut = true) });
  ground.drawSolid(disc(60), [480, 250]);
  await until(() => isCut);
  ground.draw(disc(60), [480, 370], "erase");
  const { length } = await level.solid.findPath([420, 400], [560, 400], { radius: 4 });
  return { pictures, steps, aborted: await aborted, length };
}

export async function roll({ add, look, scene }, { shoot, until }) {
  const ground = await Canvas.over(await TileMap.open("hill.pmtiles"));
  const outlines = new Set();
  look([700, 350], 0.5);
  const hill = add(ground.map, { matter: true, onOutlineAdded: (one) => outlines.add(one), onOutlineRemoved: (one) => outlines.delete(one) });
  await hill.stream.loaded();
  scene.matter.world.autoUpdate = false;
  const step = () => scene.matter.world.step(1000 / 60);
  const ball = scene.matter.add.circle(400, 290, 10, { friction: 0, frictionAir: 0 });
  scene.matter.setVelocity(ball, 4, 0);
  const track = [];
  while (ball.position.x < 1100 && track.length < 600) {
    step();
    track.push([ball.position.x, ball.position.y]);
  }
  const resting = scene.matter.add.circle(256, 290, 10);
  const before = [...outlines];
  ground.draw(disc(200), [156, 200], "erase");
  await until(() => before.some((outline) => !outlines.has(outline)));
  Array.from({ length: 200 }).forEach(step);
  const picture = await shoot(hill);
  hill.destroy();
  return { track, rest: resting.position.y, picture, left: [outlines.size, scene.matter.getMatterBodies().length] };
}
