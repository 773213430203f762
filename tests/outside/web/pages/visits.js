// A player who comes back. Each visit is a new page.

import { TileMap, setCacheSize, totalStats } from "vastmap";

const DATABASE = "vastmap-downloads";

const outcomeOf = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));

async function withFiles(mode, work) {
  if (!(await indexedDB.databases()).some(({ name }) => name === DATABASE)) {
    return undefined;
  }
  const database = await outcomeOf(indexedDB.open(DATABASE));
  const outcome = await work(database.transaction("files", mode).objectStore("files"));
  database.close();
  return outcome;
}

const mishaps = {
  damage: () =>
    withFiles("readwrite", async (files) => {
      const [keys, values] = await Promise.all([files.getAllKeys(), files.getAll()].map(outcomeOf));
      const damaged = (bytes, index) => [bytes.subarray(1), bytes.with(bytes.length >> 1, ~bytes[bytes.length >> 1]), "text"][index % 3];
      await Promise.all(keys.map((key, index) => outcomeOf(files.put(damaged(values[index], index), key))));
    }),
  delete: () => outcomeOf(indexedDB.deleteDatabase(DATABASE)),
  forbid() {
    IDBFactory.prototype.open = () => {
      throw new DOMException("forbidden", "SecurityError");
    };
  },
};

/** A frame has its own copy of the package, as a tab has. */
function otherTab(url, [x, y]) {
  const frame = document.body.appendChild(document.createElement("iframe"));
  const script = `import { TileMap } from "vastmap";
    (await TileMap.open("${url}")).download({ x: ${x}, y: ${y}, width: 500, height: 500 }).then(frameElement.done);`;
  frame.srcdoc = `${document.querySelector("[type=importmap]").outerHTML}<script type="module">${script}</script>`;
  return new Promise((done) => (frame.done = done));
}

async function play(engine, { url, center, download, find, isBlurred }, report, { shoot, until }) {
  if (download) {
    report.progress = [];
    await (await TileMap.open(url)).download(download === true ? undefined : download, { onProgress: (share) => report.progress.push(share) });
    return;
  }
  engine.look(center, 1);
  const world = engine.add(url, { onFailure() {} });
  await world.stream.opened;
  await world.stream.loaded();
  if (isBlurred) {
    throw world.stream.failure;
  }
  report.picture = await shoot(world);
  report.found = find && (await world.level.find({ name: find })).length;
  await until(() => totalStats().loading === 0 || world.stream.failure);
}

export async function visits(engine, all, helpers) {
  const number = Number(sessionStorage.number ?? 0);
  const visit = all[number];
  const { size = 256 * 2 ** 20 } = visit;
  const report = {};
  await fetch(`visit/${number}`);
  await mishaps[visit.mishap]?.();
  await setCacheSize(size);
  const playing = [play(engine, visit, report, helpers), visit.otherTab && otherTab(visit.url, visit.otherTab)];
  await Promise.all(playing).catch((error) => (report.failure = `${error.kind}: ${error.message}`));
  // That waits for what is being written.
  await setCacheSize(size);
  const files = visit.mishap ? [] : await withFiles("readonly", (files) => outcomeOf(files.getAll()));
  report.stored = (files ?? []).reduce((sum, bytes) => sum + bytes.length, 0);
  await fetch("visited", { method: "PUT", body: JSON.stringify(report) });
  if (number + 1 === all.length) {
    return {};
  }
  sessionStorage.number = number + 1;
  location.reload();
  return new Promise(() => {});
}
