export { Canvas, type Blend, type CanvasOptions, type Restored, type Stamp } from "./canvas.js";
export { TileMap, type OpenOptions, type TextureFormat } from "./map.js";
export { Sampler, type Cast } from "./sampler.js";
export type { MapOptions, MapSource, MapStream, Preload } from "./stream.js";
export { Streamer } from "./streamer.js";
export type { Alpha, Layer, LayerStatus, Quad, Stats, StreamerOptions, Tile, View } from "./streamer.js";
export type { Color, ErrorKind, Failure, Pair, Rect } from "./values.js";
