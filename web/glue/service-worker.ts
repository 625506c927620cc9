// Keeps one whole version of the site, so that it works without a network. The page's side is
// offline.ts.

/** Each file's address and integrity digest, and a digest of those. `./x build` fills them in. */
declare const SITE: { version: string; files: Record<string, string> };

// The little that is used of a service worker's scope, whose library clashes with the DOM's.
interface Extendable extends Event {
  waitUntil(work: Promise<unknown>): void;
}
interface Events {
  install: Extendable;
  activate: Extendable;
  message: Extendable & { data: unknown };
  fetch: { request: Request; respondWith(response: Promise<Response>): void };
}
declare const self: {
  registration: { scope: string };
  clients: {
    claim(): Promise<void>;
    matchAll(options: { type: "window"; includeUncontrolled: true }): Promise<{ url: string }[]>;
  };
  skipWaiting(): Promise<void>;
  addEventListener<Name extends keyof Events>(name: Name, on: (event: Events[Name]) => void): void;
};

const home = self.registration.scope;
/** Several copies of the site may share an origin. */
const family = `slotscope ${home} `;
const cacheName = family + SITE.version;

/** The digests refuse a file of another version, so a site that is half uploaded is never kept. */
async function install(): Promise<void> {
  const requests = Object.entries(SITE.files).map(([path, integrity]) =>
    // Hosts redirect this name, and some add to the page.
    path === "index.html"
      ? new Request(home, { cache: "no-cache" })
      : new Request(home + path, { cache: "no-cache", integrity }),
  );
  await (await caches.open(cacheName)).addAll(requests);
}

async function activate(): Promise<void> {
  const older = (await caches.keys()).filter((it) => it.startsWith(family) && it !== cacheName);
  await Promise.all(older.map((name) => caches.delete(name)));
  await self.clients.claim();
}

/** Other tabs need the version that they were loaded from, unless the user insists. */
async function takeOver(wish: unknown): Promise<void> {
  const windows = await self.clients.matchAll({ type: "window", includeUncontrolled: true });
  const isAlone = windows.filter(({ url }) => url.startsWith(home)).length <= 1;
  if (wish === "now" || isAlone) await self.skipWaiting();
}

async function respond(request: Request): Promise<Response> {
  const address = request.url.replace(/[?#].*/, "").replace(/\/index\.html$/, "/");
  return (await caches.match(address, { cacheName, ignoreVary: true })) ?? fetch(request);
}

self.addEventListener("install", (event) => {
  event.waitUntil(install());
});
self.addEventListener("activate", (event) => {
  event.waitUntil(activate());
});
self.addEventListener("message", (event) => {
  event.waitUntil(takeOver(event.data));
});
self.addEventListener("fetch", (event) => {
  const { method, url } = event.request;
  if (method === "GET" && url.startsWith(home)) event.respondWith(respond(event.request));
});

export {};
