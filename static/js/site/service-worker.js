/** The service worker keeps a copy of the whole site, so that it works offline after one visit.
 *
 * An address with a hash always has the same content, so all builds share one cache and any build's worker can serve
 * any other build. A new worker therefore waits until the site's tabs are closed. If it took over sooner, a page that
 * is loading could stall. */

/** @typedef {Event & {waitUntil(work: Promise<unknown>): void}} LifeEvent */
/** @typedef {Event & {request: Request, respondWith(response: Promise<Response>): void}} FetchEvent */
const worker = /** @type {{registration: ServiceWorkerRegistration, clients: {claim(): Promise<void>}}} */ (
  /** @type {unknown} */ (self)
);

const PAGE = new URL(".", location.href).href;
const CACHE = `nablab ${PAGE}`; // other sites may share this origin
const ADDRESSES = BUILD.addresses.map((address) => new URL(address, PAGE).href);
const PATIENCE_MS = 3000; // on a network that is slower than this, the kept page is shown

self.addEventListener("install", (event) => /** @type {LifeEvent} */ (event).waitUntil(install()));
self.addEventListener("activate", (event) => /** @type {LifeEvent} */ (event).waitUntil(activate()));
self.addEventListener("fetch", (given) => {
  const event = /** @type {FetchEvent} */ (given);
  const { url, method, mode } = event.request;
  const { origin, pathname } = new URL(url);
  if ([PAGE, `${PAGE}index.html`].includes(origin + pathname)) event.respondWith(page());
  else if (url.startsWith(PAGE) && method === "GET" && mode !== "navigate") event.respondWith(file(event.request));
});

/** The page is kept last. So if a file is missing, the last whole build stays in use. */
async function install() {
  const cache = await caches.open(CACHE);
  await Promise.all(ADDRESSES.map(async (address) => (await kept(address)) ?? cache.add(address)));
  await cache.add(new Request(PAGE, { cache: "no-cache" }));
}

/** The files of other builds are deleted, unless a newer build is already on its way and may need them. */
async function activate() {
  const cache = await caches.open(CACHE);
  const others = (await cache.keys()).filter(({ url }) => url !== PAGE && !ADDRESSES.includes(url));
  const { installing, waiting } = worker.registration;
  if (!installing && !waiting) await Promise.all(others.map((request) => cache.delete(request)));
  await worker.clients.claim();
}

/** @param {string} address */
const kept = (address) => caches.match(address, { cacheName: CACHE, ignoreVary: true });

/** @param {Request} request */
const file = async (request) => (await kept(request.url)) ?? fetch(request);

/** The host is asked first, so that a new build shows on the very next visit. */
async function page() {
  const fresh = await fetch(PAGE, { cache: "no-cache", signal: AbortSignal.timeout(PATIENCE_MS) })
    .then(async (response) => new Response(await response.blob(), response))
    .catch(() => null);
  if (fresh?.ok) return fresh;
  return (await kept(PAGE)) ?? fresh ?? Response.error();
}
