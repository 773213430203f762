import type { Stamp } from "./canvas.js";

/** @internal The canvases of objects' pictures. Engines keep a texture for each canvas, so equal pictures share one. */
export class Pictures {
  readonly #bySize = new Map<string, { data: Stamp["data"]; canvas: HTMLCanvasElement }[]>();

  canvasOf({ width, height, data }: Stamp): HTMLCanvasElement {
    const size = `${width} ${height}`;
    const alike = this.#bySize.get(size) ?? [];
    const known = alike.find((other) => other.data.every((byte, index) => byte === data[index]));
    if (known) {
      return known.canvas;
    }
    const canvas = Object.assign(document.createElement("canvas"), { width, height });
    canvas.getContext("2d")?.putImageData(new ImageData(new Uint8ClampedArray(data), width, height), 0, 0);
    this.#bySize.set(size, [...alike, { data, canvas }]);
    return canvas;
  }
}
