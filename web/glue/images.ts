// Keeps the pixels of the user's textures, which are too large for a link or for local storage.

import { get, set } from "idb-keyval";

const key = (digest: string) => `slotscope.v1.image.${digest}`;

// These are `async`, so that blocked storage gives a rejection and not an exception.

export async function keepImage(digest: string, pixels: Uint8Array): Promise<void> {
  await set(key(digest), pixels);
}

export async function findImage(digest: string): Promise<Uint8Array | undefined> {
  return await get<Uint8Array>(key(digest));
}
