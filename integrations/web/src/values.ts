/** An x and a y, or a width and a height. */
export type Pair = readonly [number, number];

/** Whether a map repeats without end in x and in y. */
export type Wrap = readonly [boolean, boolean];

/** Red, green, blue and straight alpha, from 0 to 255. */
export type Color = readonly [number, number, number, number];

/** A rectangle, with y down. */
export interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}

/**
 * What can be done about a failure. Only `unavailable` and `cancelled` ones may pass by themselves. `replaced` means that the
 * `TileMap` has been patched since it was opened: open it again.
 */
export type ErrorKind =
  | "usage"
  | "notFound"
  | "corrupt"
  | "unsupported"
  | "limit"
  | "refused"
  | "unavailable"
  | "cancelled"
  | "replaced";

/** What vastmap throws and reports. Its message names the file, the cause and the remedy. */
export interface Failure extends Error {
  kind: ErrorKind;
}

/** @internal */
export function failure(kind: ErrorKind, message: string): Failure {
  return Object.assign(new Error(message), { kind });
}

/** @internal */
export function packColor([r, g, b, alpha]: Color): number {
  return ((r << 24) | (g << 16) | (b << 8) | alpha) >>> 0;
}

/** @internal */
export function unpackColor(word: number): Color {
  return [word >>> 24, (word >> 16) & 255, (word >> 8) & 255, word & 255];
}

/** @internal */
export function numbersOfRect({ x, y, width, height }: Rect): Float64Array {
  return Float64Array.of(x, y, width, height);
}
