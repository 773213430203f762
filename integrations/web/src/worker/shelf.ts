// The cache's entries, in IndexedDB. Each change is one transaction, so tabs can share it. Any failure is only a miss.
import { ROOM_SHARE } from "./room.js";

/** What an entry takes, and when it was last used. */
interface Use {
  size: number;
  time: number;
}

interface Stores {
  files: IDBObjectStore;
  uses: IDBObjectStore;
  totals: IDBObjectStore;
}

const NAME = "vastmap-downloads";
const STORES = ["files", "uses", "totals"];
const BLOCK_BYTES = 4096;
/** A transaction costs as much as a tile, so what nobody waits for is gathered for this long. */
const GATHERING_MS = 250;

let opening: Promise<IDBDatabase> | undefined;
/** What the next transaction writes. An entry without bytes has only been read. */
const waiting = new Map<string, Uint8Array | undefined>();
let writing: Promise<unknown> = Promise.resolve();
let nextWrite: Promise<boolean> | undefined;
let gathering: Promise<boolean> | undefined;
let limit = Infinity;

function outcomeOf<Value>(request: IDBRequest<Value>): Promise<Value> {
  return new Promise((resolve, reject) => {
    request.onsuccess = (): void => resolve(request.result);
    request.onerror = (): void => reject(request.error);
  });
}

async function open(): Promise<IDBDatabase> {
  const request = indexedDB.open(NAME, 1);
  request.onupgradeneeded = (): void => {
    const [, uses] = STORES.map((name) => request.result.createObjectStore(name));
    uses.createIndex("time", "time");
  };
  const database = await outcomeOf(request);
  // The player has cleared the site's data, or the game deletes the database.
  database.onclose = database.onversionchange = (): void => {
    database.close();
    opening = undefined;
  };
  return database;
}

async function reading(name: string): Promise<IDBObjectStore> {
  return (await (opening ??= open())).transaction(name).objectStore(name);
}

/** `work` returns the new total. Gives whether it went through. */
async function change(work: (stores: Stores, total: number) => Promise<number>): Promise<boolean> {
  try {
    const transaction = (await (opening ??= open())).transaction(STORES, "readwrite", { durability: "relaxed" });
    const ended = new Promise<Event>((resolve) => (transaction.oncomplete = transaction.onabort = resolve));
    const [files, uses, totals] = STORES.map((name) => transaction.objectStore(name));
    totals.put(await work({ files, uses, totals }, Number(await outcomeOf(totals.get(0))) || 0), 0);
    return (await ended).type === "complete";
  } catch {
    return false;
  }
}

async function evict({ files, uses }: Stores, total: number, most: number): Promise<number> {
  const request = uses.index("time").openCursor();
  for (let oldest; total > most; oldest.continue()) {
    oldest = await outcomeOf(request);
    if (!oldest) {
      return 0;
    }
    total -= (oldest.value as Use).size;
    files.delete(oldest.primaryKey);
    oldest.delete();
  }
  return total;
}

async function write(entries: [string, Uint8Array | undefined][], stores: Stores, total: number): Promise<number> {
  const earlier = await Promise.all(entries.map(([key]) => outcomeOf<Use | undefined>(stores.uses.get(key))));
  for (const [index, [key, bytes]] of entries.entries()) {
    const size = bytes ? BLOCK_BYTES * Math.ceil((bytes.length || 1) / BLOCK_BYTES) : earlier[index]?.size;
    if (size !== undefined) {
      total += size - (earlier[index]?.size ?? 0);
      stores.uses.put({ size, time: Date.now() } satisfies Use, key);
    }
    if (bytes) {
      stores.files.put(bytes, key);
    }
  }
  return total > limit ? evict(stores, total, ROOM_SHARE * limit) : total;
}

async function writeWaiting(): Promise<boolean> {
  const entries = [...waiting];
  waiting.clear();
  nextWrite = undefined;
  const attempt = (): Promise<boolean> => change((stores, total) => write(entries, stores, total));
  // The browser's quota may be less than our limit. That takes the older half, so that new tiles still find room.
  return (await attempt()) || ((await change((stores, total) => evict(stores, total, total / 2))) && attempt());
}

/** All that comes during one transaction goes into the next. */
function flush(): Promise<boolean> {
  return (writing = nextWrite ??= writing.then(writeWaiting));
}

function flushSoon(): Promise<boolean> {
  return (gathering ??= new Promise((resume) => setTimeout(resume, GATHERING_MS)).then(() => ((gathering = undefined), flush())));
}

/** @internal The keys, a line each. */
export async function list(): Promise<string> {
  return (await outcomeOf((await reading("uses")).getAllKeys())).join("\n");
}

/** @internal */
export async function get(key: string): Promise<Uint8Array | undefined> {
  const bytes = waiting.get(key)?.slice() ?? (await outcomeOf<unknown>((await reading("files")).get(key)));
  if (!(bytes instanceof Uint8Array)) {
    return undefined;
  }
  waiting.set(key, waiting.get(key));
  void flushSoon();
  return bytes;
}

/** @internal Gives whether it was written. */
export function put(key: string, bytes: Uint8Array, most: number, isUrgent: boolean): Promise<boolean> {
  limit = most;
  // The database would store all of a longer buffer.
  waiting.set(key, bytes.slice());
  return isUrgent ? flush() : flushSoon();
}

/** @internal */
export function trim(most: number): Promise<boolean> {
  limit = most;
  return flush();
}
