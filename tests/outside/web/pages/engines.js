// The same few calls on each engine.

const [WIDTH, HEIGHT] = [640, 400];
const IS_WEBKIT = navigator.vendor.startsWith("Apple");

export async function pixi(config, isOld) {
  const { Application, BatchRenderer } = await import("pixi.js");
  if (isOld && IS_WEBKIT) {
    // Without a GPU, WebKit takes up to 200 ms a frame for the shader that chooses among 32 textures.
    BatchRenderer.defaultMaxTextures = 1;
  }
  const { VastMap } = await import("vastmap/pixi");
  const options = { width: WIDTH, height: HEIGHT, background: 0, preference: "webgl", ...config };
  const app = isOld ? new Application(options) : new Application();
  await app.init?.(options);
  return {
    app,
    isOld,
    canvas: isOld ? app.view : app.canvas,
    gl: app.renderer.gl,
    add: (...words) => app.stage.addChild(new VastMap(...words)),
    look([x, y], zoom) {
      app.stage.scale.set(zoom);
      app.stage.position.set(WIDTH / 2 - x * zoom, HEIGHT / 2 - y * zoom);
    },
    sleep: () => app.stop(),
    wake: () => app.start(),
  };
}

// Phaser 3 places all of its sprites with `mediump`. Under WebKitGTK that has 16 bits, which no reference picture could match.
function raisePrecision() {
  const { shaderSource } = WebGLRenderingContext.prototype;
  WebGLRenderingContext.prototype.shaderSource = function (shader, source) {
    shaderSource.call(this, shader, source.replaceAll("precision mediump", "precision highp"));
  };
}

export async function phaser(config, isOld) {
  if (isOld && IS_WEBKIT) {
    raisePrecision();
  }
  const Phaser = await import("phaser");
  const { VastMap } = await import("vastmap/phaser");
  const scene = await new Promise((resolve) => {
    function create() {
      resolve(this);
    }
    new Phaser.Game({ type: Phaser.WEBGL, width: WIDTH, height: HEIGHT, audio: { noAudio: true }, scene: { create }, ...config });
  });
  return {
    scene,
    isOld,
    canvas: scene.game.canvas,
    gl: scene.renderer.gl,
    add: (...words) => new VastMap(scene, ...words),
    look: ([x, y], zoom) => scene.cameras.main.setZoom(zoom).centerOn(x, y),
    sleep: () => scene.game.loop.sleep(),
    wake: () => scene.game.loop.wake(),
  };
}
