export { Canvas, type Blend, type CanvasOptions, type Restored, type Stamp } from "./canvas.js";
export { TileMap, type OpenOptions, type TextureFormat } from "./map.js";
export { Sampler, type Cast, type SamplerOptions } from "./sampler.js";
export { setBudget, totalStats, type MapSource } from "./stage.js";
export type { MapOptions, MapStream, Preload } from "./stream.js";
export { Streamer } from "./streamer.js";
export type { Alpha, Layer, LayerStatus, Stats, StreamerOptions, View } from "./streamer.js";
export type { Quad, Tile } from "./textures.js";
export type { Color, ErrorKind, Failure, Pair, Rect, Wrap } from "./values.js";
