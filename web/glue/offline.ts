// Installs the service worker, and moves to a new version of the site when there is one.

/** Browsers have no service workers on a host without HTTPS. */
const workers = navigator.serviceWorker as ServiceWorkerContainer | undefined;
const CHECK_MILLISECONDS = 3_600_000;
/** How long a visit waits for a new version to take over, before it starts the old one. */
const TAKEOVER_MILLISECONDS = 10_000;

/** This tab asked for the new version, so it reloads once that version is active. */
let isUpdating = false;

function update(waiting: ServiceWorker | null, when: "now" | "if alone"): void {
  isUpdating = true;
  if (waiting) waiting.postMessage(when);
  else location.reload();
}

function offerReload(text: string, registration: ServiceWorkerRegistration): void {
  const button = (label: string, className: string, onclick: () => void) =>
    Object.assign(document.createElement("button"), { textContent: label, className, onclick });
  const notice = Object.assign(document.createElement("div"), { className: "notice update" });
  notice.append(
    Object.assign(document.createElement("p"), { textContent: text }),
    button("Reload", "link", () => {
      update(registration.waiting, "now");
    }),
    button("Later", "link", () => {
      notice.remove();
    }),
  );
  // The user may be working by now, so only the button may reload the page.
  isUpdating = false;
  document.querySelector(".notice.update")?.remove();
  document.querySelector(".notices")?.append(notice);
}

/**
 * Activates a version that an earlier visit downloaded, and resolves if the old one is to start.
 * Nothing may be fetched meanwhile, since each request keeps the old version alive.
 */
export async function takeWaitingVersion(): Promise<void> {
  if (!workers?.controller) return;
  const registration = await workers.ready;
  workers.addEventListener("controllerchange", () => {
    if (isUpdating) location.reload();
    else offerReload("Slotscope has been updated.", registration);
  });
  if (!registration.waiting) return;
  update(registration.waiting, "if alone");
  await new Promise((resolve) => {
    workers.onmessage = resolve;
    setTimeout(resolve, TAKEOVER_MILLISECONDS);
  });
  isUpdating = false;
}

/** Resolves once the panes have their first results on the screen, and the browser is idle. */
async function firstView(): Promise<void> {
  while (!document.querySelector("main[aria-busy=false]")) {
    await new Promise((resolve) => setTimeout(resolve, 250));
  }
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve, 250)));
}

/** Registers the service worker after the first view, which its downloads would otherwise delay. */
export async function keepOffline(): Promise<void> {
  if (!workers) return;
  await firstView();
  // This fails without a network, or where storage is blocked. The page then works online only.
  await workers.register("service-worker.js").catch(() => undefined);
  const registration = await workers.ready;
  const announce = () => {
    if (!registration.waiting) return;
    offerReload("A new version of Slotscope is ready. Your work is kept.", registration);
  };
  const watch = () => registration.installing?.addEventListener("statechange", announce);
  registration.addEventListener("updatefound", watch);
  watch();
  announce();
  const check = () => void registration.update().catch(() => undefined);
  check();
  setInterval(check, CHECK_MILLISECONDS);
}
