/* global Phaser */
import { BACKGROUND, PATCH_SIZE, SIDE, place, report } from "./report.js";

function start(atlas) {
  return new Promise((resolve) => {
    const scene = {
      preload() {
        this.load.multiatlas("sheet", atlas);
        this.load.animation("animations", atlas);
      },
      create() {
        resolve(this);
      },
    };
    const look = { width: SIDE, height: SIDE, backgroundColor: BACKGROUND, pixelArt: true };
    new Phaser.Game({ type: Phaser.WEBGL, audio: { noAudio: true }, scene, ...look });
  });
}

report(async ({ atlas, frames, patch }) => {
  const scene = await start(atlas);
  const sprites = frames.map((name) => scene.add.image(0, 0, "sheet", name));
  sprites.push(scene.add.nineslice(0, 0, "sheet", patch, ...PATCH_SIZE).setOrigin(0.5, 1));
  for (const startFrame of scene.anims.get("run").frames.keys()) {
    sprites.push(scene.add.sprite(0, 0).play({ key: "run", startFrame, timeScale: 0 }));
  }
  sprites.forEach((sprite, index) => sprite.setPosition(...place(index)));
  const snapshot = await new Promise((resolve) => scene.renderer.snapshot(resolve));
  return { picture: snapshot.src, pages: scene.textures.get("sheet").source.length };
});
