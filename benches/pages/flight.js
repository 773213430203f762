/* global OpenSeadragon */
// One flight at zoom 1. A frame is sharp when every tile of level 0 under the view has been loaded.

const SIZE = [960, 640];
const WARM_UP = 1;
const SECONDS = 9.5;
const options = Object.fromEntries(new URLSearchParams(location.search));

// All that vastmap does in a frame: its hook in the renderer, the callbacks of its downloads, which enter the WebAssembly
// from outside that, and its messages to and from its worker.
let spent = 0;
let depth = 0;
function timed(work) {
  return function (...words) {
    const began = performance.now();
    depth++;
    try {
      return work.apply(this, words);
    } finally {
      spent += --depth === 0 ? performance.now() - began : 0;
    }
  };
}

let memory;

function timeWebAssembly() {
  const { instantiate } = WebAssembly;
  WebAssembly.instantiate = async (module, imports) => {
    memory = imports.state.memory;
    const { exports } = await instantiate(module, imports);
    return { exports: Object.fromEntries(Object.entries(exports).map(([name, item]) => [name, item.call ? timed(item) : item])) };
  };
}

function timeWorker() {
  const { set } = Object.getOwnPropertyDescriptor(Worker.prototype, "onmessage");
  Worker.prototype.postMessage = timed(Worker.prototype.postMessage);
  Object.defineProperty(Worker.prototype, "onmessage", {
    set(listener) {
      set.call(this, timed(listener));
    },
  });
}

async function pixi() {
  timeWebAssembly();
  timeWorker();
  const { Application } = await import("pixi.js");
  const { VastMap } = await import("/vastmap/pixi.js");
  const app = new Application();
  await app.init({ width: SIZE[0], height: SIZE[1], autoStart: false, preference: "webgl" });
  document.getElementById("map").append(app.canvas);
  const world = app.stage.addChild(new VastMap(options.map, { budget: 16 * 2 ** 20 }));
  const [ground] = world.children;
  ground.onRender = timed(ground.onRender);
  await world.stream.opened;
  return (x, y) => {
    world.position.set(SIZE[0] / 2 - x, SIZE[1] / 2 - y);
    app.render();
    const isSharp = ground.children.length > 0 && ground.children.every((sprite) => sprite.scale.x === 1);
    return { isSharp, textures: world.stream.stats().textures, memory: memory.buffer.byteLength };
  };
}

async function openseadragon() {
  const viewer = OpenSeadragon({ id: "map", tileSources: options.map, showNavigationControl: false, immediateRender: true });
  await new Promise((resolve) => viewer.addHandler("open", resolve));
  const image = viewer.world.getItemAt(0);
  const { maxLevel } = image.source;
  const step = image.source.getTileWidth(maxLevel);
  const span = (middle, side) => {
    const first = Math.floor((middle - side / 2) / step);
    return Array.from({ length: Math.ceil((middle + side / 2) / step) - first }, (_, index) => first + index);
  };
  return (x, y) => {
    viewer.viewport.zoomTo(image.imageToViewportZoom(1), null, true);
    viewer.viewport.panTo(image.imageToViewportCoordinates(x, y), true);
    const isLoaded = (column, row) => image.tilesMatrix[maxLevel]?.[column]?.[row]?.loaded;
    return { isSharp: span(x, SIZE[0]).every((column) => span(y, SIZE[1]).every((row) => isLoaded(column, row))) };
  };
}

// Without a GPU, filling the pixels takes both cores. This leaves that out, for either viewer.
function skipFilling() {
  document.getElementById("map").style.visibility = "hidden";
  const { getContext } = HTMLCanvasElement.prototype;
  HTMLCanvasElement.prototype.getContext = function (...words) {
    const context = getContext.apply(this, words);
    context?.enable?.(context.RASTERIZER_DISCARD);
    return context;
  };
}

if (options.fill === "no") {
  skipFilling();
}
const show = await { pixi, openseadragon }[options.viewer]();
const frames = [];
const began = await new Promise(requestAnimationFrame);
for (let seconds = 0; seconds < WARM_UP + SECONDS; seconds = ((await new Promise(requestAnimationFrame)) - began) / 1000) {
  const frame = show(500 + options.speed * seconds, 1600);
  if (seconds >= WARM_UP) {
    frames.push({ ...frame, spent });
  }
  spent = 0;
}

const times = frames.map((frame) => frame.spent).sort((a, b) => a - b);
const halves = [frames[frames.length >> 1], frames.at(-1)];
const result = {
  sharp: frames.filter((frame) => frame.isSharp).length / frames.length,
  p50: times[times.length >> 1],
  p99: times[Math.ceil(0.99 * times.length) - 1],
  fps: frames.length / SECONDS,
  textures: halves.map((frame) => frame.textures),
  memory: halves.map((frame) => frame.memory),
};
fetch("report", { method: "POST", body: JSON.stringify(result) });
