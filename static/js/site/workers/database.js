/** The browser's database keeps uploads and long runs, so that a reload finds them again. */

export const KEPT = ["uploads", "sources", "runs"];
// An entry's time changes whenever it is used, so it is kept apart from the content, which may be large.
const STORES = ["entries", "contents"];

/** @template Result @param {IDBRequest<Result>} request @returns {Promise<Result>} */
const resultOf = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** Each site has a database of its own, even if it shares its origin. @param {string} base */
export function openDatabase(base) {
  const request = indexedDB.open(`nablab ${new URL(base).pathname}`);
  request.onupgradeneeded = () => {
    for (const name of STORES) request.result.createObjectStore(name);
  };
  return resultOf(request);
}

/** @param {IDBDatabase} database @returns {Promise<StorageChange[]>} */
export async function readAll(database) {
  const transaction = database.transaction(STORES);
  const [entries, contents] = STORES.map((name) => transaction.objectStore(name));
  /** @type {StorageChange[]} */
  const found = await resultOf(entries.getAll());
  return Promise.all(found.map(async (entry) => ({ ...entry, content: await resultOf(contents.get(entry.path)) })));
}

/** It resolves when all of the changes are stored. @param {IDBDatabase} database @param {StorageChange[]} changes */
export function store(database, changes) {
  const transaction = database.transaction(STORES, "readwrite", { durability: "relaxed" });
  const [entries, contents] = STORES.map((name) => transaction.objectStore(name));
  for (const { content, ...entry } of changes) {
    if (entry.time === undefined) for (const from of [entries, contents]) from.delete(entry.path);
    else entries.put(entry, entry.path);
    if (content) contents.put(content, entry.path);
  }
  return new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
}
