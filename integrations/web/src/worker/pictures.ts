// The browser's own decoders.

const PROBE_SIDE = 64;
const FIRST_BYTE_OF_PNG = 0x89;
/** The milliseconds for which a texel may block the worker: 8 for a tile of 256 px, which is several times what our decoders take. */
const FAIR_TIME = 8 / 256 ** 2;
/** Once the browser's decoders have blocked it for this many milliseconds beyond that, ours take over. */
const MOST_OVERTIME = 300;
/** In other browsers a slow call means that the cores are busy, and ours would be a download for nothing. */
const IS_WEBKIT = /AppleWebKit/.test(navigator.userAgent) && !/Chrome\//.test(navigator.userAgent);

let context: OffscreenCanvasRenderingContext2D | undefined;
let isTrue: boolean | undefined;
let overtime = 0;

/** In WebKit, the decoder and the canvas block a worker while the game draws. A game that draws slowly would get hardly any tiles. */
function timed<Value>(call: () => Value): Value {
  const began = performance.now();
  const value = call();
  overtime += IS_WEBKIT ? performance.now() - began : 0;
  return value;
}

/** It is cleared by each drawing. */
function canvasOf(width: number, height: number): OffscreenCanvasRenderingContext2D {
  if (context?.canvas.width !== width || context.canvas.height !== height) {
    context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true }) as OffscreenCanvasRenderingContext2D;
    context.globalCompositeOperation = "copy";
  }
  return context;
}

/** Against fingerprinting, some browsers add noise to what is read from a canvas, or blank it. */
function readsBackTrue(): boolean {
  const probe = new ImageData(PROBE_SIDE, PROBE_SIDE);
  probe.data.forEach((_, index) => (probe.data[index] = index % 4 === 3 ? 255 : (index * 37) % 251));
  const canvas = canvasOf(PROBE_SIDE, PROBE_SIDE);
  canvas.putImageData(probe, 0, 0);
  return canvas.getImageData(0, 0, PROBE_SIDE, PROBE_SIDE).data.every((value, index) => value === probe.data[index]);
}

/** `ImageDecoder` takes half the time, where a browser has it. It gives a lossy picture as YUV, whose conversion is then cruder. */
async function pictureOf(file: Uint8Array<ArrayBuffer>): Promise<VideoFrame | ImageBitmap> {
  if (typeof ImageDecoder === "undefined" || file[0] !== FIRST_BYTE_OF_PNG) {
    return timed(() => createImageBitmap(new Blob([file]), { colorSpaceConversion: "none" }));
  }
  const decoder = new ImageDecoder({ data: file, type: "image/png", colorSpaceConversion: "none" });
  try {
    return (await decoder.decode()).image;
  } finally {
    decoder.close();
  }
}

/** @internal Straight RGBA, followed by the width and the height; or null, if our decoders are to do this one and all the rest. */
export async function decode(file: Uint8Array<ArrayBuffer>, largestSide: number): Promise<Uint8Array | null | undefined> {
  if (overtime > MOST_OVERTIME || !(isTrue ??= readsBackTrue())) {
    return null;
  }
  const picture = await pictureOf(file);
  try {
    const [width, height] = picture instanceof ImageBitmap ? [picture.width, picture.height] : [picture.displayWidth, picture.displayHeight];
    if (overtime > MOST_OVERTIME || Math.max(width, height) > largestSide) {
      return undefined;
    }
    const reply = new Uint32Array(width * height + 2);
    // Browsers differ in whether a frame with alpha is premultiplied. A canvas is not in doubt.
    if ("format" in picture && /^(RGB|BGR)X$/.test(picture.format ?? "")) {
      await picture.copyTo(reply, { format: "RGBA" });
    } else {
      const canvas = canvasOf(width, height);
      timed(() => canvas.drawImage(picture, 0, 0));
      reply.set(new Uint32Array(timed(() => canvas.getImageData(0, 0, width, height)).data.buffer));
    }
    if (overtime <= MOST_OVERTIME) {
      overtime = Math.max(0, overtime - FAIR_TIME * width * height);
    }
    reply.set([width, height], width * height);
    return new Uint8Array(reply.buffer);
  } finally {
    picture.close();
  }
}
