// The village in PixiJS 8. That has no lights, so a shader lights the level by its normal map.

import { Application, Shader, Sprite, UniformGroup } from "pixi.js";
import { VastMap } from "vastmap/pixi";

import { Village, openCanvases } from "./rules.js";

const vertex = `
  in vec2 aPosition, aUV;
  out vec2 uv, place;
  uniform mat3 uProjectionMatrix, uWorldTransformMatrix, uTransformMatrix;
  void main() {
    uv = aUV;
    place = (uTransformMatrix * vec3(aPosition, 1.0)).xy;
    gl_Position = vec4((uProjectionMatrix * uWorldTransformMatrix * vec3(place, 1.0)).xy, 0.0, 1.0);
  }`;
const fragment = `precision highp float;
  in vec2 uv, place;
  uniform sampler2D picture, normals;
  uniform vec2 lamps[8];
  uniform vec4 uColor;
  void main() {
    vec3 normal = texture2D(normals, uv).xyz * 2.0 - 1.0;
    vec3 light = vec3(0.58, 0.6, 0.8);
    for (int index = 0; index < 8; index++) {
      vec2 toLamp = (lamps[index] - place) * vec2(1.0, -1.0);
      float facing = dot(normal, normalize(vec3(toLamp, 70.0)));
      light += vec3(1.3, 0.8, 0.3) * max(facing, 0.0) * max(1.0 - length(toLamp) / 280.0, 0.0);
    }
    gl_FragColor = texture2D(picture, uv) * vec4(light, 1.0) * uColor;
  }`;
const lights = new UniformGroup({ lamps: { type: "vec2<f32>", size: 8, value: new Float32Array(16) } });
const shader = (picture, { normal }) => Shader.from({ gl: { vertex, fragment }, resources: { picture, normals: normal, lights } });

const app = new Application();
await app.init({ resizeTo: window, preference: "webgl" });
document.body.append(app.canvas);

const canvases = await openCanvases();
const village = new Village(canvases, (object, x, y) => {
  const sprite = world.addChild(Sprite.from(object.image));
  return Object.assign(sprite, { x, y, anchor: { x: 0.5, y: 1 } });
});
const world = app.stage.addChild(new VastMap(canvases.ground.map, { ...village.options, shader }));
// Its zIndex is 0, so it lies over the ground, and under the props and the actors.
world.addChild(new VastMap(canvases.mist.map));
await village.begin(world);
lights.uniforms.lamps.set(village.lamps.flat());

app.ticker.add(({ deltaMS }) => {
  village.play(deltaMS / 1000);
  village.actors.forEach((actor) => (actor.zIndex = actor.y));
  app.stage.position.set(Math.round(app.screen.width / 2 - village.hero.x), Math.round(app.screen.height / 2 - village.hero.y));
});
