// Tells the test each new colour that the map shows at one place. A canvas over the map has to show the same, and to keep its red stamp.
import { Application } from "pixi.js";
import { Canvas, TileMap } from "vastmap";
import { VastMap } from "vastmap/pixi";

const visit = Math.random();
const app = new Application();
app.init({ width: 400, height: 150, preference: "webgl", preserveDrawingBuffer: true }).then(async () => {
  const world = app.stage.addChild(new VastMap("maps/world"));
  const canvas = await Canvas.over(await TileMap.open("maps/world"));
  canvas.draw({ width: 1, height: 1, data: Uint8Array.of(255, 0, 0, 255) }, [10, 10]);
  app.stage.addChild(new VastMap(canvas.map)).x = 200;
  const probe = new OffscreenCanvas(1, 1).getContext("2d");
  const colorAt = (x, y) => {
    probe.drawImage(app.canvas, -x, -y);
    return probe.getImageData(0, 0, 1, 1).data.join();
  };
  let told;
  setInterval(() => {
    const seen = document.querySelector("vite-error-overlay") ? "overlay" : colorAt(100, 80);
    const isCanvasRight = colorAt(300, 80) === colorAt(100, 80) && colorAt(210, 10) === "255,0,0,255";
    if (world.stream.isSharp && isCanvasRight && seen !== told) {
      told = seen;
      fetch(import.meta.env.VITE_REPORT, { method: "POST", mode: "no-cors", body: JSON.stringify([seen, visit]) });
    }
  }, 200);
});
