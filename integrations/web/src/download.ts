import { cache } from "./runtime/cache.js";
import type { Handle } from "./runtime/handle.js";
import { start } from "./runtime/index.js";
import { type Rect, failure, numbersOfRect } from "./values.js";
import { RawDownload, type RawMap } from "./wasm/bindings.js";

/** How a region is downloaded ahead. */
export interface DownloadOptions {
  /** Hears the share of its files that are in the cache, whenever that has grown. The last is 1. */
  onProgress?(progress: number): void;
  /** Stops it, with a failure of the kind "cancelled". What has come stays. */
  signal?: AbortSignal;
}

const POLL_MS = 50;

/** @internal */
export async function download(map: Handle<RawMap>, region: Rect, { onProgress, signal }: DownloadOptions): Promise<void> {
  if (!numbersOfRect(region).every(Number.isFinite)) {
    throw failure("usage", "a region to download has an x, a y, a width and a height; for the whole map, give `undefined` before the options");
  }
  if (!cache.isOn) {
    throw failure("usage", "there is no cache to download into; give it room with `setCacheSize` first");
  }
  await start("downloads");
  const raw = new RawDownload(map.raw, numbersOfRect(region));
  try {
    for (let told = 0, hasEnded = false; !hasEnded; ) {
      await new Promise((resume) => setTimeout(resume, POLL_MS));
      if (signal?.aborted) {
        throw failure("cancelled", "the download was cancelled");
      }
      hasEnded = raw.has_ended();
      if (raw.progress() > told) {
        told = raw.progress();
        onProgress?.(told);
      }
    }
  } finally {
    raw.free();
  }
}
