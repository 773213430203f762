// Flies over a map until you take over: drag to pan, and pinch or scroll to zoom.

import { Application } from "pixi.js";
import { VastMap } from "../dist/pixi.js";

const MIB = 2 ** 20;
const stats = document.getElementById("stats");
const app = new Application();
await app.init({ resizeTo: window, resolution: devicePixelRatio, autoDensity: true, background: "#10141c" });
document.body.append(app.canvas);

const world = app.stage.addChild(new VastMap("world", { budget: 64 * MIB }));
const map = await world.stream.opened.catch((error) => {
  stats.textContent = error.message;
  throw error;
});

const fingers = new Map();
let isFlying = true;

function fly(seconds) {
  const x = map.width * (0.5 + 0.3 * Math.sin(seconds / 5));
  const y = map.height * (0.5 + 0.3 * Math.sin(seconds / 3.3));
  const zoom = 2 ** (0.7 * Math.sin(seconds / 4) - 0.2);
  world.scale.set(zoom);
  world.position.set(app.screen.width / 2 - x * zoom, app.screen.height / 2 - y * zoom);
}

// Takes what was under one screen point to another, and zooms around that.
function move(from, to, factor) {
  isFlying = false;
  const held = world.toLocal(from);
  const zoom = Math.min(Math.max(world.scale.x * factor, 200 / map.width), 16);
  world.scale.set(zoom);
  world.position.set(to.x - held.x * zoom, to.y - held.y * zoom);
}

function grip() {
  const [first, second = first] = fingers.values();
  const span = Math.hypot(first.x - second.x, first.y - second.y) || 1;
  return { x: (first.x + second.x) / 2, y: (first.y + second.y) / 2, span };
}

function drag(event) {
  if (fingers.has(event.pointerId)) {
    const before = grip();
    fingers.set(event.pointerId, event);
    const after = grip();
    move(before, after, after.span / before.span);
  }
}

function report() {
  const { bytes, budget, textures, loading, tilesLoaded } = world.stream.stats();
  stats.textContent = [
    `${map.width}×${map.height} px at zoom ${world.scale.x.toFixed(2)}, ${world.stream.isSharp ? "sharp" : "loading"}`,
    `${(bytes / MIB).toFixed(1)} of ${budget / MIB} MiB in ${textures} textures`,
    `${loading} loading, ${tilesLoaded} loaded, ${app.ticker.FPS.toFixed(0)} frames a second`,
  ].join("\n");
}

app.canvas.addEventListener("pointerdown", (event) => fingers.set(event.pointerId, event));
addEventListener("pointermove", drag);
addEventListener("pointerup", (event) => fingers.delete(event.pointerId));
addEventListener("pointercancel", (event) => fingers.delete(event.pointerId));
app.canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  move(event, event, 2 ** (-event.deltaY / 400));
});
app.ticker.add(() => {
  if (isFlying) {
    fly(performance.now() / 1000);
  }
  report();
});
