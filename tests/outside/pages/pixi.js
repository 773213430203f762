/* global PIXI */
import { BACKGROUND, PATCH_SIZE, SIDE, place, report } from "./report.js";

report(async ({ atlas, frames, patch, scale }) => {
  const app = new PIXI.Application();
  const side = SIDE / scale;
  await app.init({ width: side, height: side, resolution: scale, background: BACKGROUND, preference: "webgl" });
  PIXI.TextureStyle.defaultOptions.scaleMode = "nearest";
  const first = await PIXI.Assets.load(atlas);
  const sheets = [first, ...first.linkedSheets];

  const sprites = frames.map((name) => PIXI.Sprite.from(name));
  const [width, height] = PATCH_SIZE.map((length) => length / scale);
  sprites.push(new PIXI.NineSliceSprite({ texture: PIXI.Texture.from(patch), width, height }));
  const { run } = Object.assign({}, ...sheets.map((sheet) => sheet.animations));
  for (const index of run.keys()) {
    const sprite = new PIXI.AnimatedSprite(run);
    sprite.anchor.copyFrom(run[index].defaultAnchor);
    sprite.gotoAndStop(index);
    sprites.push(sprite);
  }
  sprites.forEach((sprite, index) => sprite.position.set(...place(index).map((at) => at / scale)));
  app.stage.addChild(...sprites);
  app.render();
  return { picture: app.canvas.toDataURL(), pages: sheets.length };
});
