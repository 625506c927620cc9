// Starts the page.

import load, { start } from "./pkg/app.js";

try {
  await load();
  start();
} catch (error) {
  const status = document.querySelector(".splash p");
  if (status) status.textContent = `Slotscope could not start (${String(error)}). Try reloading.`;
}
