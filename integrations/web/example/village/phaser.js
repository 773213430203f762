// The village in Phaser 4, whose own lights use the level's normal map.

import Phaser from "phaser";
import { VastMap } from "vastmap/phaser";

import { Village, openCanvases } from "./rules.js";

async function create() {
  const canvases = await openCanvases();
  const village = new Village(canvases, (object, x, y) => {
    if (!this.textures.exists(object.name)) this.textures.addCanvas(object.name, object.image);
    return this.add.image(x, y, object.name).setOrigin(0.5, 1).setLighting(true);
  });
  const world = new VastMap(this, canvases.ground.map, village.options).setLighting(true);
  // Its depth is 0, so it lies over the ground, and under the props and the actors.
  new VastMap(this, canvases.mist.map);
  await village.begin(world);

  this.lights.enable().setAmbientColor(0x9499cc);
  village.lamps.forEach(([x, y]) => this.lights.addLight(x, y, 280, 0xffaa44, 1.1, 70));
  this.cameras.main.startFollow(village.hero, true);
  this.events.on("update", (_, milliseconds) => {
    village.play(milliseconds / 1000);
    village.actors.forEach((actor) => actor.setDepth(actor.y));
  });
}

new Phaser.Game({ type: Phaser.WEBGL, scale: { mode: Phaser.Scale.RESIZE }, scene: { create } });
