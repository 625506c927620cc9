// Caches one complete version of the site, so that it works without a network. The page's side is
// offline.ts.

/** Each file's address and integrity digest, and a digest of those. `./x build` fills them in. */
declare const SITE: { version: string; files: Record<string, string> };

// TypeScript's library for service workers clashes with the DOM's, so this declares what is used.
interface Extendable extends Event {
  waitUntil(work: Promise<unknown>): void;
}
interface Events {
  install: Extendable;
  activate: Extendable;
  message: Extendable & { data: unknown; source: { postMessage(text: string): void } };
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
const cachePrefix = `slotscope ${home} `;
const cacheName = cachePrefix + SITE.version;

/** A file of another version fails its digest, so a half-uploaded site is never cached. */
async function install(): Promise<void> {
  const requests = Object.entries(SITE.files).map(([path, integrity]) =>
    // Hosts redirect index.html to its folder and some inject markup, so it has no digest.
    path === "index.html"
      ? new Request(home, { cache: "no-cache" })
      : new Request(home + path, { cache: "no-cache", integrity }),
  );
  await (await caches.open(cacheName)).addAll(requests);
}

async function activate(): Promise<void> {
  const older = (await caches.keys()).filter(
    (it) => it.startsWith(cachePrefix) && it !== cacheName,
  );
  await Promise.all(older.map((name) => caches.delete(name)));
  await self.clients.claim();
}

/** Activates this version if no other tab needs the old one, or if the user pressed Reload. */
async function takeOver({ data: when, source }: Events["message"]): Promise<void> {
  const windows = await self.clients.matchAll({ type: "window", includeUncontrolled: true });
  const isAlone = windows.filter(({ url }) => url.startsWith(home)).length <= 1;
  if (when === "now" || isAlone) await self.skipWaiting();
  else source.postMessage("not alone");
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
  event.waitUntil(takeOver(event));
});
self.addEventListener("fetch", (event) => {
  const { method, url } = event.request;
  if (method === "GET" && url.startsWith(home)) event.respondWith(respond(event.request));
});

export {};
