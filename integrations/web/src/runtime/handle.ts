import { failure } from "../values.js";

/** Something in the WebAssembly's memory. */
export class Handle<Raw extends { free(): void }> {
  #raw: Raw | undefined;
  readonly #name: string;

  constructor(raw: Raw, name: string) {
    this.#raw = raw;
    this.#name = name;
  }

  get raw(): Raw {
    if (!this.#raw) {
      throw failure("usage", `the ${this.#name} has been destroyed; make a new one`);
    }
    return this.#raw;
  }

  get isFreed(): boolean {
    return !this.#raw;
  }

  replace(raw: Raw): void {
    this.#raw?.free();
    this.#raw = raw;
  }

  free(): void {
    this.#raw?.free();
    this.#raw = undefined;
  }
}
