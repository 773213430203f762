// Runs the `vastmap` command.
import { type ChildProcess, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

/** @internal */
export interface Listener {
  warned(text: string): void;
  /** A slice has ended, with a message if it has failed. */
  ended(failure?: string): void;
}

/** @internal A release's package has it for each desktop. One that was built from source has none. */
export function ownCommand(): string | undefined {
  const name = process.platform === "win32" ? "vastmap.exe" : "vastmap";
  const platform = process.platform === "darwin" ? "darwin" : `${process.platform}-${process.arch}`;
  const path = fileURLToPath(new URL(`../../bin/${platform}/${name}`, import.meta.url));
  return existsSync(path) ? path : undefined;
}

/** @internal Slices now and after each save, until what it returns is called. */
export function watch(words: string[], folder: string, listener: Listener): () => Promise<void> {
  const child: ChildProcess = spawn(ownCommand() ?? "vastmap", ["slice", "--watch", "--embedded", ...words], {
    cwd: folder,
    stdio: ["pipe", "ignore", "pipe"],
    windowsHide: true,
  });
  let lastFailure: string | undefined;
  let isStopping = false;
  createInterface(child.stderr as NodeJS.ReadableStream).on("line", (line) => {
    const [, kind, text] = /^(\w+): (.*)/.exec(line) ?? [];
    if (kind === "warning") {
      listener.warned(text);
    } else if (kind === "sliced" || kind === "error") {
      listener.ended((lastFailure = kind === "error" ? text : undefined));
    }
  });
  child.on("error", ({ message }) => {
    listener.ended((lastFailure = `the vastmap command cannot be started (${message}); install a release's package, which has it, or put it on the PATH`));
  });
  const closed = new Promise<void>((resolve) => child.on("close", () => resolve()));
  void closed.then(() => isStopping || lastFailure || listener.ended("the vastmap command has ended; start Vite again"));
  return () => {
    isStopping = true;
    child.stdin?.end();
    return closed;
  };
}
