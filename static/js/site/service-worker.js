/** The service worker keeps a copy of the whole site, so that it works offline after one visit. */

/** @typedef {Event & {waitUntil(work: Promise<unknown>): void}} LifeEvent */
/** @typedef {Event & {request: Request, respondWith(response: Promise<Response>): void}} FetchEvent */
const worker = /** @type {{skipWaiting(): Promise<void>, clients: {claim(): Promise<void>}}} */ (
  /** @type {unknown} */ (self)
);

const PAGE = new URL(".", location.href).href;
const PREFIX = `nablab ${PAGE} `; // other sites may share this origin
const CACHE = PREFIX + BUILD.version;
const ADDRESSES = new Set(BUILD.addresses.map((address) => new URL(address, PAGE).href));
const PATIENCE_MS = 3000; // on a network that is slower than this, the kept page is shown

self.addEventListener("install", (event) => /** @type {LifeEvent} */ (event).waitUntil(install()));
self.addEventListener("activate", (event) => /** @type {LifeEvent} */ (event).waitUntil(activate()));
self.addEventListener("fetch", (given) => {
  const event = /** @type {FetchEvent} */ (given);
  const { origin, pathname } = new URL(event.request.url);
  if ([PAGE, `${PAGE}index.html`].includes(origin + pathname)) event.respondWith(page());
  else if (ADDRESSES.has(event.request.url)) event.respondWith(keptOrFetched(event.request.url));
});

/** A file that is missing fails the installation, so the last whole build stays in use. */
async function install() {
  const cache = await caches.open(CACHE);
  /** @param {string} address @param {Response} response */
  function keep(address, response) {
    if (!response.ok) throw new Error(`${address} gave status ${response.status}`);
    return cache.put(address, response);
  }
  await Promise.all([...ADDRESSES].map(async (address) => keep(address, await keptOrFetched(address))));
  await keep(PAGE, await fetch(PAGE, { cache: "no-cache" }));
  await worker.skipWaiting();
}

async function activate() {
  const old = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== CACHE);
  await Promise.all(old.map((name) => caches.delete(name)));
  await worker.clients.claim();
}

/** An address with a hash always has the same content, so any build's copy will do. @param {string} address */
const keptOrFetched = async (address) => (await caches.match(address, { ignoreVary: true })) ?? fetch(address);

/** The host is asked first, so that a new build shows on the very next visit. */
async function page() {
  const fresh = await fetch(PAGE, { cache: "no-cache", signal: AbortSignal.timeout(PATIENCE_MS) })
    .then(async (response) => new Response(await response.blob(), response))
    .catch(() => null);
  if (fresh?.ok) return fresh;
  return (await caches.match(PAGE, { cacheName: CACHE, ignoreVary: true })) ?? fresh ?? Response.error();
}
