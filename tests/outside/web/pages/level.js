// The glade, on either engine.

import { lit } from "./tables.js";

const CENTER = [1000, 600];
const BEHIND = [1000, 600];

export const stagehands = {
  async pixi({ app, isOld }) {
    const { Graphics, Shader } = await import("pixi.js");
    const vertex = `in vec2 aPosition, aUV; out vec2 vUV; uniform mat3 uProjectionMatrix, uWorldTransformMatrix, uTransformMatrix;
      void main() {
        gl_Position = vec4((uProjectionMatrix * uWorldTransformMatrix * uTransformMatrix * vec3(aPosition, 1.0)).xy, 0.0, 1.0);
        vUV = aUV;
      }`;
    const fragment = `in vec2 vUV; uniform sampler2D picture, normal;
      void main() { gl_FragColor = texture2D(normal, vUV) * texture2D(picture, vUV).a; }`;
    const vertex7 = `attribute vec2 aVertexPosition, aTextureCoord; varying vec2 vUV; uniform mat3 projectionMatrix, translationMatrix;
      void main() {
        gl_Position = vec4((projectionMatrix * translationMatrix * vec3(aVertexPosition, 1.0)).xy, 0.0, 1.0);
        vUV = aTextureCoord;
      }`;
    const of7 = {
      box: (world, width, height, color) => world.addChild(new Graphics().beginFill(color).drawRect(-width / 2, -height, width, height)),
      shader: (picture, { normal }) => Shader.from(vertex7, fragment.replace("in vec2", "varying vec2"), { picture, normal }),
    };
    return {
      app,
      box: (world, width, height, color) => world.addChild(new Graphics().rect(-width / 2, -height, width, height).fill(color)),
      stand: (box, [x, y], depth) => Object.assign(box, { x, y, zIndex: depth }),
      shader: (picture, { normal }) => Shader.from({ gl: { vertex, fragment }, resources: { picture, normal } }),
      ...(isOld && of7),
    };
  },

  async phaser({ scene }, isChild) {
    const fragmentSource = `precision mediump float; varying vec2 outTexCoord; uniform sampler2D uMainSampler, normal;
      void main() { gl_FragColor = texture2D(normal, outTexCoord) * texture2D(uMainSampler, outTexCoord).a; }`;
    return {
      box(world, width, height, color) {
        const box = scene.add.rectangle(0, 0, width, height, color).setOrigin(0.5, 1);
        if (isChild) {
          world.addAt(box, color === 0xff0000 ? world.length : 0);
        }
        return box;
      },
      stand: (box, place, depth) => box.setPosition(...place).setDepth(depth),
      shader: { name: "normals", fragmentSource },
    };
  },
};

async function lightPictures({ scene, add }, shoot) {
  const pictures = {};
  scene.load.image("bumpy", ["glade.png", "normals.png"]).image("flat", "glade.png");
  await new Promise((resolve) => scene.load.once("complete", resolve).start());
  scene.lights.enable().setAmbientColor(0x202020).addLight(900, 500, 600, 0xffffff, 1.5);
  const world = lit(add("glade.pmtiles"));
  pictures.lit = await shoot(world);
  for (const [title, key] of [["lit sprite", "bumpy"], ["lit without normals", "flat"]]) {
    lit(scene.add.image(0, 0, key).setOrigin(0).setDepth(9999));
    pictures[title] = await shoot(world);
  }
  return pictures;
}

export async function playLevel(engine, { box, stand, shader }, { shoot, until }) {
  const lamps = new Map();
  const open = () => {
    const world = engine.add("glade.pmtiles", {
      onEnter: (object) => object.class === "lamp" && lamps.set(object, stand(box(world, 8, 8, 0xffff00), object.points[0], 0)),
      onLeave: (object) => lamps.get(object)?.destroy() ?? lamps.delete(object),
    });
    return world;
  };
  const pictures = {};
  engine.look(CENTER, 1);
  let world = open();
  const [start] = await world.level.find({ name: "start" });
  let hero = stand(box(world, 20, 40, 0xff0000), BEHIND, 600);
  await world.stream.loaded();
  pictures.behind = await shoot(world);
  stand(hero, [1000, 640], 640);
  pictures.before = await shoot(world);
  stand(hero, BEHIND, 600);
  const { range, color } = world.level.objects[0].properties;

  const pond = new Set();
  const area = { x: 990, y: 560, width: 20, height: 40 };
  const began = performance.now();
  let frames = 0;
  await until(() => {
    const pixel = new Uint8Array(4);
    engine.gl.readPixels(100, 140, 1, 1, engine.gl.RGBA, engine.gl.UNSIGNED_BYTE, pixel);
    pond.add(pixel.slice(0, 3).join());
    return pond.size > 1;
  });
  let isFading = true;
  const fade = () => isFading && (world.level.fadeProps(area, 0.5), requestAnimationFrame(fade));
  fade();
  await until(() => ++frames > 10 && performance.now() > began + 1500);
  pictures.faded = await shoot(world);
  isFading = false;

  world.level.removeProp(world.level.propsIn(area)[0].id);
  pictures.removed = await shoot(world);
  const save = world.level.saveProps();
  engine.look([3000, 3000], 1);
  await until(() => world.level.objects.length === 0);
  const lampsFarAway = lamps.size;
  hero.destroy();
  world.destroy();

  engine.look(CENTER, 1);
  world = open();
  world.level.restoreProps(save);
  hero = stand(box(world, 20, 40, 0xff0000), BEHIND, 600);
  await world.stream.loaded();
  pictures.restored = await shoot(world);
  [...lamps.values(), hero, world].forEach((thing) => thing.destroy());

  world = engine.add("glade.pmtiles", { shader });
  pictures.normals = await shoot(world);
  engine.look(CENTER, 0.2);
  pictures["normals from afar"] = await shoot(world);
  engine.look(CENTER, 1);
  world.destroy();
  return {
    pictures: { ...pictures, ...(engine.scene && (await lightPictures(engine, shoot))) },
    pond: [...pond].map((text) => text.split(",").map(Number)),
    lamp: [range, color],
    start: [start.id, start.bounds.x, start.bounds.y, start.image.getContext("2d").canvas.width],
    lamps_far_away: lampsFarAway,
  };
}
