// The Vite plug-in. While serving, it keeps the maps in Vite's cache folder; a build slices them into its output.
import { mkdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import sirv from "sirv";
import type { Plugin, ResolvedConfig, ViteDevServer } from "vite";

import { watch } from "./command.js";

/**
 * A source, with the options of `vastmap slice` in camel case: `tileSize: 512`, `data: true`, `props: ["trees", "roofs"]`,
 * `channel: "normal=normals"`. Paths count from Vite's root.
 */
export interface Slice {
  source: string;
  [option: string]: string | number | boolean | string[] | undefined;
}

const CLIENT = "/@vastmap/client";
/** The stage listens for this event of the page's. */
const SLICED = "vastmap:sliced";
const CLIENT_CODE = `import.meta.hot.on("${SLICED}", ({ isAllWell }) => {
  if (isAllWell) document.querySelector("vite-error-overlay")?.close();
  dispatchEvent(new Event("${SLICED}"));
});`;

function wordsOf(slice: string | Slice, output: string): string[] {
  const { source, ...options } = typeof slice === "string" ? { source: slice } : slice;
  mkdirSync(dirname(output), { recursive: true });
  const words = Object.entries(options).flatMap(([name, value]) => {
    const option = `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    const given = [value].flat().filter((item) => item !== undefined && item !== false);
    return given.map((item) => (item === true ? option : `${option}=${item}`));
  });
  return [`--output=${output}`, ...words, "--", source];
}

/** Returns what ends the watches. */
function serve(server: ViteDevServer, maps: Record<string, string | Slice>): () => Promise<unknown> {
  const { base, cacheDir, logger, root } = server.config;
  const folder = join(cacheDir, "vastmap");
  const failures = new Map<string, string>();
  const showFailure = (): void => failures.forEach((message) => server.ws.send({ type: "error", err: { message, stack: "", plugin: "vastmap" } }));
  server.ws.on("connection", showFailure);

  const files = sirv(folder, { dev: true, etag: true, extensions: [] });
  const stops = Object.entries(maps).map(([name, slice]) => {
    let settle: () => void;
    const firstSlice = new Promise<void>((resolve) => (settle = resolve));
    const path = base + encodeURI(name);
    server.middlewares.use((request, response, next) => {
      const asked = request.url?.split("?")[0] ?? "";
      if (asked !== path && ![`${path}/`, path.replace(/\.dzi$/, "_files/")].some((start) => start.endsWith("/") && asked.startsWith(start))) {
        return next();
      }
      request.url = request.url?.slice(base.length - 1);
      void firstSlice.then(() => files(request, response));
    });
    return watch(wordsOf(slice, join(folder, name)), root, {
      warned: (text) => logger.warn(`vastmap: ${text}`),
      ended(failure) {
        settle();
        if (failure) {
          failures.set(name, `${name}: ${failure}`);
          logger.error(`vastmap: ${name}: ${failure}`);
          return showFailure();
        }
        failures.delete(name);
        logger.info(`vastmap: sliced ${name}`, { timestamp: true });
        server.ws.send(SLICED, { isAllWell: failures.size === 0 });
      },
    });
  });
  return () => Promise.all(stops.map((stop) => stop()));
}

async function sliceOnce({ logger, root }: ResolvedConfig, name: string, words: string[]): Promise<void> {
  let stop: (() => Promise<void>) | undefined;
  const failure = await new Promise<string | undefined>((ended) => {
    stop = watch(words, root, { warned: (text) => logger.warn(`vastmap: ${text}`), ended });
  });
  await stop?.();
  if (failure) {
    throw new Error(`${name}: ${failure}`);
  }
}

/**
 * Slices maps for a build, and on every save while Vite serves; the page's maps then follow without a reload. Each key is the URL that
 * the game opens, from the page's base: `vastmap({ world: "art/world.psd" })` and `new VastMap("world")`.
 */
export default function vastmap(maps: Record<string, string | Slice>): Plugin {
  const stray = Object.keys(maps).find((name) => name.split(/[/\\]/).some((step) => ["", ".", ".."].includes(step)));
  if (stray !== undefined) {
    throw new Error(`vastmap: "${stray}" cannot name a map; give a plain path such as "maps/world"`);
  }
  let config: ResolvedConfig;
  let stop: (() => Promise<unknown>) | undefined;
  return {
    name: "vastmap",
    configResolved: (resolved) => void (config = resolved),
    configureServer: (server) => void (stop = serve(server, maps)),
    resolveId: (id) => (id === CLIENT ? id : undefined),
    load: (id) => (id === CLIENT ? CLIENT_CODE : undefined),
    transformIndexHtml: (_, { server }) => (server ? [{ tag: "script", attrs: { type: "module", src: config.base + CLIENT.slice(1) } }] : []),
    async writeBundle({ dir }) {
      for (const [name, slice] of config.build.ssr ? [] : Object.entries(maps)) {
        await sliceOnce(config, name, wordsOf(slice, resolve(config.root, dir ?? config.build.outDir, name)));
      }
    },
    closeBundle: async () => void (await stop?.()),
  };
}
