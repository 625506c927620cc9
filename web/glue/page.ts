// Starts the page.

import { keepOffline, takeWaitingVersion } from "./offline.js";
import load, { start } from "./pkg/app.js";

try {
  await takeWaitingVersion();
  await load();
  start();
  void keepOffline();
} catch (error) {
  const status = document.querySelector(".splash p");
  if (status) status.textContent = `Slotscope could not start (${String(error)}). Try reloading.`;
}
