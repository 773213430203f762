// Runs the scene that the test orders, on the engine that it names.

import { live, post, watchFetches } from "./probes.js";
import * as engines from "./engines.js";
import { playLevel, stagehands } from "./level.js";
import { chase, roll } from "./solid.js";
import { tables } from "./tables.js";
import { visits } from "./visits.js";
import { Canvas, Sampler, Streamer, TileMap, setBudget, setCacheSize, totalStats } from "vastmap";

const orders = await (await fetch("orders.json")).json();
const engine = await engines[orders.engine]?.(orders.config, orders.isOld);
const MIB = 2 ** 20;

const frame = () => new Promise(requestAnimationFrame);
const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));
const caught = (work) => work().catch((error) => error instanceof Error && `${error.kind}: ${error.message}`);

async function until(isDone) {
  do {
    await frame();
    await frame();
  } while (!isDone());
}

async function shoot(...maps) {
  await until(() => maps.every((map) => map.stream.isSharp));
  return engine.canvas.toDataURL();
}

async function settled(map) {
  await pause(1500);
  await until(() => map.stream.stats().loading === 0);
  return map.stream.stats();
}

const scenes = {
  async views() {
    const pictures = [];
    const formats = [];
    for (const [source, options, center, zoom] of orders.views) {
      const world = engine.add(source, options);
      engine.look(center, zoom);
      pictures.push(await shoot(world));
      formats.push(world.stream.textureFormat);
      world.destroy();
    }
    return { pictures, formats, limit: engine.gl.getParameter(engine.gl.MAX_TEXTURE_SIZE) };
  },

  async level() {
    return playLevel(engine, await stagehands[orders.engine](engine, orders.isChild), { shoot, until });
  },

  chase: async () => ({ ...(await chase(engine, orders.snippet, { shoot, until })), jobs: [...live.jobs] }),

  visits: () => visits(engine, orders.visits, { shoot, until }),

  opening: () => caught(async () => String((await TileMap.open(orders.url.replace("PORT", location.port))).width)),

  canvasOnly: () => caught(() => Canvas.filled([100, 100])),

  async abandon() {
    engine.look([1000, 600], 1);
    const world = engine.add("endless/world");
    await world.stream.opened;
    await pause(1500);
    world.destroy();
    // The server sends for 50 s, and notices a closed connection only as it writes.
    for (let tries = 0; ; tries++) {
      await pause(1000);
      const tally = await (await fetch("tally")).json();
      if (tally.ended === tally.begun || tries === 10) {
        return tally;
      }
    }
  },

  async walk() {
    const world = engine.add("world");
    const pictures = [];
    for (const place of orders.places) {
      engine.look(place, 1);
      pictures.push(await shoot(world));
    }
    return { pictures, renderer: engine.app.renderer.name };
  },

  async blobs() {
    const blob = await (await fetch("world.pmtiles")).blob();
    const url = URL.createObjectURL(blob);
    const pictures = [];
    engine.look(orders.center, 1);
    for (const source of [url, new File([blob], "my map"), await TileMap.fromBytes(new Uint8Array(await blob.arrayBuffer()))]) {
      const world = engine.add(source);
      pictures.push(await shoot(world));
      world.destroy();
    }
    URL.revokeObjectURL(url);
    return { pictures, revoked: await caught(() => TileMap.open(url)), notAMap: await caught(() => TileMap.open(new File(["words"], "notes.txt"))) };
  },

  async exactness() {
    const { side } = orders;
    async function streamed(map, alpha) {
      const streamer = await Streamer.create({ create: (tile) => tile.data.slice(), alpha });
      const layer = streamer.add(map);
      streamer.setView(layer, { center: [side / 2, side / 2], zoom: 1, viewport: [side, side] });
      await until(() => (streamer.update(), streamer.status(layer).sharp));
      const [{ texture }] = streamer.quads(layer);
      const rows = Array.from({ length: side }, (_, y) => 4 * ((y + map.gutter) * map.tileSize + map.gutter));
      return rows.flatMap((start) => [...texture.subarray(start, start + 4 * side)]);
    }
    const report = {};
    for (const name of orders.maps) {
      const map = await TileMap.open(name);
      const sampled = [...(await new Sampler(map).requestRegion({ x: 0, y: 0, width: side, height: side })).data];
      report[name] = { sampled, premultiplied: await streamed(map, "premultiplied"), straight: await streamed(map, "straight") };
    }
    return { ...report, instances: live.instances, jobs: [...live.jobs] };
  },

  roll: () => roll(engine, { shoot, until }),

  async levelSnippet() {
    const { VastMap } = await import(`vastmap/${orders.engine}`);
    const { box } = await stagehands[orders.engine](engine);
    const hero = box(engine.app?.stage, 20, 40, 0xff0000);
    const spawned = [];
    const names = { VastMap, app: engine.app, hero, spawn: (object) => spawned.push(object.id), despawn() {} };
    engine.look([1000, 600], 1);
    const run = new (async () => {}).constructor(...Object.keys(names), `${orders.snippet}; return world;`);
    const world = await run.apply(engine.scene, Object.values(names));
    const start = [hero.x, hero.y];
    Object.assign(hero, { x: 1000, y: 600 });
    await world.stream.loaded();
    return { start, spawned, picture: await shoot(world) };
  },

  async sprite() {
    const { Sprite, Texture } = await import("pixi.js");
    // Pixi's own loader decodes in a worker, whose pictures WebKitGTK uploads as black.
    const image = Object.assign(new Image(), { src: "chart.png" });
    await image.decode();
    const world = engine.add("chart");
    const sprite = world.parent.addChild(new Sprite(Texture.from(image)));
    const pairs = [];
    for (const zoom of orders.zooms) {
      engine.look(orders.center, zoom);
      sprite.visible = false;
      const tiled = await shoot(world);
      sprite.visible = true;
      pairs.push([tiled, await shoot(world)]);
    }
    return pairs;
  },

  async patch() {
    // This is about the browser's own cache, and about a version that is no longer to be had.
    await setCacheSize(0);
    const failures = [];
    const visit = async () => {
      const world = engine.add("cached/live", { onFailure: (failure) => failures.push(failure.kind) });
      const picture = await shoot(world);
      world.destroy();
      return picture;
    };
    engine.look(orders.center, 1);
    await visit();
    await fetch("publish/patched");
    const picture = await visit();
    await fetch("publish/first");
    const stale = await TileMap.open("live");
    await fetch("publish/patched");
    const world = engine.add(stale, { onFailure: (failure) => failures.push(failure.kind) });
    await until(() => world.stream.isSharp);
    world.destroy();

    await fetch("publish/first");
    engine.look([400, 600], 1);
    const live = engine.add("live", { onFailure: (failure) => failures.push(failure.message) });
    await live.stream.loaded();
    await fetch("publish/patched");
    engine.look(orders.center, 1);
    await live.stream.loaded();
    return { picture, failures, reopened: await shoot(live) };
  },

  async renewal() {
    const source = await TileMap.open("live");
    const [ground, unseen] = [await Canvas.over(source), await Canvas.over(source.compressed("rgba"))];
    ground.draw(new ImageData(Uint8ClampedArray.of(0, 255, 0, 255), 1), orders.center);
    const failures = [];
    const world = engine.add(ground.map, { onFailure: (failure) => failures.push(failure.kind) });
    engine.look(orders.center, 1);
    await shoot(world);
    const { tilesLoaded } = await settled(world);
    world.stream.reload();
    const reloaded = (await settled(world)).tilesLoaded - tilesLoaded;

    await fetch("publish");
    world.stream.reload();
    await until(() => source.height === 900);
    const late = engine.add(unseen.map, { onFailure: () => {} });
    late.stream.reload();
    await until(() => unseen.map.height === 900);
    late.destroy();
    return { reloaded, failures, picture: await shoot(world) };
  },

  async slowDecoders() {
    const slowly = `const { getImageData } = OffscreenCanvasRenderingContext2D.prototype;
      OffscreenCanvasRenderingContext2D.prototype.getImageData = function (...area) {
        for (const began = performance.now(); performance.now() - began < 100; );
        return getImageData.apply(this, area);
      };
      ImageDecoder = undefined;
      Object.defineProperty(navigator, "userAgent", { value: "AppleWebKit/605.1.15" });`;
    const { createObjectURL } = URL;
    URL.createObjectURL = (script) => createObjectURL(new Blob([slowly, script], { type: script.type }));
    engine.look(orders.center, 1);
    return { picture: await shoot(engine.add("world")), jobs: [...live.jobs] };
  },

  async table() {
    const { scenes: table, build, measure } = await tables[orders.engine](engine);
    const points = [[5, 5], [320, 200], [150, 130], [590, 290], [630, 390]];
    const rows = {};
    for (const [name, scene] of Object.entries(table)) {
      rows[name] = [];
      for (const kind of ["sprite", "map"]) {
        const { node, clear } = build(scene, kind);
        await until(() => kind === "sprite" || node.stream.isSharp);
        await until(() => true);
        rows[name].push({ picture: engine.gl.canvas.toDataURL(), measures: measure(node, points) });
        clear();
      }
    }
    return rows;
  },

  async sharing() {
    setBudget(24 * MIB);
    engine.look([1000, 600], 1);
    const first = engine.add("world");
    await until(() => first.stream.isSharp && totalStats().loading === 0);
    const before = live.textures.size;
    await shoot(engine.add("world"));
    const added = live.textures.size - before;
    const others = ["world.pmtiles", "cors/world", "cors/world.pmtiles"].map((url) => engine.add(url, { compressed: orders.compressed }));
    let most = 0;
    for (let step = 0; step < 100; step++) {
      engine.look([1000 + 40 * step, 600], 1);
      await frame();
      most = Math.max(most, totalStats().bytes);
    }
    await Promise.all(others.map((map) => map.stream.loaded()));
    return { added, most };
  },

  async stamps() {
    const fog = await Canvas.filled([4096, 4096], [0, 0, 0, 255]);
    const map = engine.add(fog.map, { wrap: [true, false] });
    engine.look([4096, 1016], 1);
    await shoot(map);
    const corners = [[-150, -150], [150, -150], [-150, 150], [150, 150]];
    const torn = [];
    const shown = new Set();
    for (let red = 1; red <= 60; red++) {
      const stamp = new ImageData(320, 320);
      new Uint32Array(stamp.data.buffer).fill(0xff000000 + red);
      fog.draw(stamp, [4096 - 160, 1016 - 160]);
      await frame();
      const { gl } = engine;
      const pixel = new Uint8Array(4);
      const reds = corners.map(([x, y]) => (gl.readPixels(320 + x, 200 + y, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, pixel), pixel[0]));
      torn.push(...(new Set(reds).size > 1 ? [reds] : []));
      shown.add(reds[0]);
    }
    const sampler = new Sampler(fog.map);
    sampler.keep({ x: -200, y: 900, width: 400, height: 200 });
    return { torn, states: shown.size, sampled: [sampler.get(-100, 1000), sampler.get(100, 1000)] };
  },

  async onDemand() {
    const { VastMap } = await import("vastmap/pixi");
    engine.sleep();
    let renders = 0;
    const render = () => (renders++, engine.app.render());
    const world = new VastMap("world", { onChange: render });
    const pin = world.stream.preload([1000, 600]);
    await until(() => pin.progress === 1);
    engine.look([1000, 600], 1);
    engine.app.stage.addChild(world);
    render();
    const isSharpAtOnce = world.stream.isSharp;
    engine.look(orders.center, 1);
    render();
    const picture = await shoot(world);
    const before = renders;
    await pause(500);
    return { isSharpAtOnce, picture, idleRenders: renders - before };
  },

  async places() {
    const { VastMap } = await import(`vastmap/${orders.engine}`);
    const world = engine.add("world");
    const given = { VastMap, Canvas, Sampler, TileMap, Streamer, setBudget, world, map: await world.stream.opened, app: engine.app };
    const sampler = new Sampler("world");
    const answers = [];
    for (const [x, y] of orders.places) {
      const made = [];
      const noted = (Class) => new Proxy(Class, { construct: (_, words) => made[made.push(new Class(...words)) - 1] });
      const names = { ...given, VastMap: noted(VastMap), Sampler: noted(Sampler), x, y, zoom: 1, bar: {} };
      Object.assign(names, { imageData: new ImageData(64, 64), canvas: engine.gl.canvas, upload: () => 0, free() {}, draw() {} });
      engine.look([x, y], 1);
      for (const snippet of orders.snippets) {
        await new (async () => {}).constructor(...Object.keys(names), `{${snippet}}`).apply(engine.scene, Object.values(names));
      }
      await world.stream.loaded();
      const walls = made.find((thing) => thing instanceof Sampler);
      await until(() => walls.keep({ x: x - 300, y: y - 300, width: 600, height: 600 }));
      const read = await sampler.requestRegion({ x, y, width: 1, height: 1 });
      answers.push([walls.get(x, y), [...read.data], world.stream.isSharp]);
      made.forEach((thing) => thing.destroy());
    }
    return answers;
  },

  async redirects() {
    const other = `http://localhost:${location.port}`;
    const outcomes = {};
    for (const url of ["within/world", "away/world", `${other}/within/world`, `${other}/away/world`]) {
      outcomes[url] = await caught(async () => (await TileMap.open(url, { headers: { "X-Key": "secret" } })).width);
    }
    return Object.values(outcomes);
  },

  async life() {
    await until(() => true);
    const before = live.textures.size;
    const world = engine.add("world.pmtiles", { budget: 8 * MIB, wrap: [true, true] });
    const levels = [];
    for (let step = 1; step <= 600; step++) {
      engine.look([step * 41, step * 17], 0.8 + 0.2 * Math.sin(step / 20));
      await frame();
      levels.push([live.textures.size - before, live.memory?.buffer.byteLength ?? 0]);
    }
    const { evictions } = world.stream.stats();

    engine.sleep();
    engine.look(orders.center, 1);
    await pause(1500);
    engine.wake();
    const woken = await shoot(world);

    const context = engine.gl.getExtension("WEBGL_lose_context");
    await setCacheSize(0);
    watchFetches();
    const slow = engine.add("slow/world");
    await slow.stream.opened;
    await pause(500);
    // After the flight, the link may allow as few as two reads at a time.
    await until(() => live.fetches > 1);
    const underWay = live.fetches;
    slow.destroy();
    await pause(300);
    const { fetches, aborted } = live;
    world.destroy();
    await until(() => true);
    const left = live.textures.size - before;

    const again = engine.add("world");
    await shoot(again);
    context.loseContext();
    await pause(300);
    context.restoreContext();
    await pause(300);
    return { levels, evictions, woken, underWay, fetches, aborted, left, restored: await shoot(again) };
  },

  async painting() {
    const map = await TileMap.open("world");
    const ground = await Canvas.over(map, { name: "ground" });
    const fog = await Canvas.filled(map, [0, 0, 0, 255], { name: "fog" });
    const square = (side, color) => new ImageData(new Uint8ClampedArray(Array(side * side).fill(color).flat()), side);
    const maps = [engine.add(ground.map), engine.add(fog.map, { compressed: true })];
    engine.look([1000, 600], 1);
    await shoot(...maps);
    ground.draw(square(40, [255, 0, 0, 255]), [1000, 490]);
    fog.draw(square(300, [0, 0, 0, 255]), [850, 450], "erase");
    const saves = [ground.save(), fog.save()];
    fog.clear();
    const small = await Canvas.filled([100, 100], [0, 0, 0, 255]);
    const restored = small.restore(saves[1]);
    fog.restore(small.save());
    const near = await shoot(...maps);

    const sampler = new Sampler(ground.map);
    await until(() => sampler.keep({ x: 900, y: 400, width: 200, height: 200 }));
    const cast = sampler.cast([900.5, 500.5], [1090, 500.5], ([r, g]) => r === 255 && g === 0);
    const samples = [sampler.get(950, 450), sampler.get(1001, 491), sampler.get(-1, 450), sampler.get(5000, 450)];
    const refusal = await caught(async () => fog.restore(saves[0]));

    const pin = maps[0].stream.preload([7000, 600]);
    await until(() => pin.progress === 1);
    engine.look([7000, 600], 1);
    await frame();
    await frame();
    const isSharpAtOnce = maps[0].stream.isSharp;
    pin.release();
    engine.look([1000, 600], 0.125);
    return { near, far: await shoot(...maps), cast, samples, restored, refusal, isSharpAtOnce };
  },

  async loading() {
    const told = {};
    engine.look([900, 600], 1);
    for (const source of ["holed/world", "nowhere", "flaky/world"]) {
      told[source] = [];
      const world = engine.add(source, { onFailure: (failure) => told[source].push(failure.message) });
      world.visible = false;
      await until(() => world.stream.progress === 1);
      told[source].push(world.stream.isSharp);
      world.destroy();
    }
    return told;
  },

  async cameras() {
    const world = engine.add("world").setScrollFactor(0.5);
    engine.scene.cameras.main.setSize(320, 400).setScroll(2000, 600);
    engine.scene.cameras.add(320, 0, 320, 400).setScroll(9000, 200);
    return { picture: await shoot(world) };
  },

  async hosts() {
    const other = `http://localhost:${location.port}`;
    const outcomes = {};
    for (const [name, url, options] of [
      ["no cors", `${other}/world`],
      ["cors folder", `${other}/cors/world`],
      ["cors archive", `${other}/cors/world.pmtiles`],
      ["no ranges", "whole/world.pmtiles"],
      ["no header", "private/world"],
      ["header", "private/world", { headers: { Authorization: "secret" } }],
      ...orders.layouts.map((name) => [name, `layouts/${name}`]),
    ]) {
      outcomes[name] = await caught(async () => {
        const map = await TileMap.open(url, options);
        const streamer = await Streamer.create({ create: (tile) => tile.data.slice() });
        const layer = streamer.add(map);
        streamer.setView(layer, { center: [8, 12], zoom: 1, viewport: [2, 2] });
        await until(() => {
          streamer.update().forEach(Promise.reject, Promise);
          return streamer.status(layer).sharp;
        });
        const [{ texture, source, world }] = streamer.quads(layer);
        const at = 4 * ((source.y + 12 - world.y) * map.tileSize + source.x + 8 - world.x);
        streamer.destroy();
        return [...texture.slice(at, at + 4), await caught(async () => streamer.update())];
      });
    }
    return outcomes;
  },
};

post(await scenes[orders.scene]());
