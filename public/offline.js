// The service worker: network first, with a fallback to the cache populated on install if the host fails or does not respond.
const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
const CACHE_NAME = `keyheat-site ${worker.registration.scope}`;
const RESPONSE_TIMEOUT_MS = 3000;
// After a timeout the network is skipped for this long, so that a page load waits once and not once for each file.
const RETRY_DELAY_MS = 30_000;
let lastTimeoutMs = 0;

async function precacheSite() {
  const files = (await (await fetch('files.txt', { cache: 'no-cache' })).text()).trim().split('\n');
  const requests = ['./', ...files].map((file) => new Request(file, { cache: 'no-cache' }));
  const cache = await caches.open(CACHE_NAME);
  await cache.addAll(requests);
  const staleRequests = (await cache.keys()).filter((cachedRequest) => requests.every(({ url }) => url !== cachedRequest.url));
  await Promise.all(staleRequests.map((cachedRequest) => cache.delete(cachedRequest)));
  await worker.skipWaiting();
}

/** @param {Request} request */
async function getResponse(request) {
  const cachedResponse = await caches.match(request, { cacheName: CACHE_NAME, ignoreSearch: true, ignoreVary: true });
  if (!cachedResponse) return fetch(request);
  if (Date.now() - lastTimeoutMs < RETRY_DELAY_MS) return cachedResponse;
  /** @type {Promise<undefined>} */
  const timeout = new Promise((resolve) => setTimeout(resolve, RESPONSE_TIMEOUT_MS));
  const response = await Promise.race([fetch(request).catch(() => cachedResponse), timeout]);
  if (!response) lastTimeoutMs = Date.now();
  return response && response.status < 400 ? response : cachedResponse;
}

worker.addEventListener('install', (event) => event.waitUntil(precacheSite()));
worker.addEventListener('activate', (event) => event.waitUntil(worker.clients.claim()));
worker.addEventListener('fetch', (event) => event.respondWith(getResponse(event.request)));
