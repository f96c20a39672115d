/** Values that the browser keeps, as JSON. */

/** Whether this page is a figure in another page. */
export const isEmbedded = new URLSearchParams(location.search).has("embed");
/** Whether this page is in a notebook's cell. It then has no address. */
export const isInNotebook = "notebook" in document.documentElement.dataset;
/** A link from a notebook opens at nablab's usual address. */
export const linkBase = () => (isInNotebook ? "http://127.0.0.1:8000/" : location.href);

// The frames of one page share their storage, and a browser may deny it to them. So each has its own, in memory.
for (const name of isEmbedded || isInNotebook ? ["localStorage", "sessionStorage"] : []) {
  const values = new Map();
  const getItem = (/** @type {string} */ key) => values.get(key) ?? null;
  const value = { getItem, setItem: values.set.bind(values), removeItem: values.delete.bind(values) };
  Object.defineProperty(window, name, { value });
}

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
