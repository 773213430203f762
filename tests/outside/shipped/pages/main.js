// Tells the test each new colour that the map shows at one place.
import { Application } from "pixi.js";
import { VastMap } from "vastmap/pixi";

const visit = Math.random();
const app = new Application();
app.init({ width: 200, height: 150, preference: "webgl", preserveDrawingBuffer: true }).then(() => {
  const world = app.stage.addChild(new VastMap("maps/world"));
  const probe = new OffscreenCanvas(1, 1).getContext("2d");
  let told;
  setInterval(() => {
    probe.drawImage(app.canvas, -100, -80);
    const seen = document.querySelector("vite-error-overlay") ? "overlay" : [...probe.getImageData(0, 0, 1, 1).data].join();
    if (world.stream.isSharp && seen !== told) {
      told = seen;
      fetch(import.meta.env.VITE_REPORT, { method: "POST", mode: "no-cors", body: JSON.stringify([seen, visit]) });
    }
  }, 200);
});
