import * as Phaser from "phaser";

import { failure } from "../values.js";

const [MAJOR, MINOR] = Phaser.VERSION.split(".").map(Number);

/** @internal Phaser 3 draws with pipelines, and gives an object its camera where Phaser 4 gives a drawing context. */
export const IS_PHASER_3 = MAJOR === 3;

/** @internal */
export function checkVersion(): void {
  if (MAJOR < 3 || (IS_PHASER_3 && MINOR < 80)) {
    throw failure("unsupported", `a VastMap needs Phaser 3.80 or later, and this is ${Phaser.VERSION}; update it, or draw a Streamer's quads`);
  }
}
