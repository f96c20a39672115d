/** Values that the browser keeps, as JSON. */

/** @template T @param {Storage} storage @param {string} key @param {T} blank */
export function kept(storage, key, blank) {
  return {
    /** @returns {T} */
    get: () => JSON.parse(storage.getItem(key) ?? "null") ?? blank,
    /** @param {T} value */
    set: (value) => storage.setItem(key, JSON.stringify(value)),
  };
}

/** A value that lasts until the tab closes. Each room that the tab visits has its own.
 * @template T @param {string} key @param {T} blank */
export const keptInTab = (key, blank) => kept(sessionStorage, location.pathname.slice(1) + key, blank);
