import { stage } from "./stage.js";

interface PixiRenderer {
  runners: Record<string, { add(listener: object): unknown }>;
}

/** @internal One device for each of PixiJS's renderers. A map loads before it has met its renderer, so a device begins without one. */
export class Devices<Renderer extends PixiRenderer, Device extends { attach(renderer: Renderer): void }> {
  readonly #known = new WeakMap<Renderer, Device>();
  readonly #make: () => Device;
  #latest: Device | undefined;
  #isLatestAttached = false;

  constructor(make: () => Device) {
    this.#make = make;
  }

  /** The one that a new map is most likely to be drawn on. */
  likely(): Device {
    return (this.#latest ??= this.#make());
  }

  of(renderer: Renderer): Device {
    let device = this.#known.get(renderer);
    if (!device) {
      device = this.#isLatestAttached ? this.#make() : this.likely();
      device.attach(renderer);
      renderer.runners.contextChange.add({ contextChange: () => stage.clearTextures() });
      this.#known.set(renderer, device);
      this.#latest = device;
      this.#isLatestAttached = true;
    }
    return device;
  }
}
