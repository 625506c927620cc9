// Downloads the compiler, then carries batches of requests to it and its responses back.
// The page's side is web/app/src/connection.rs.

import load, { answer, start } from "./pkg/worker.js";

/**
 * The size of the compiler's module, which `./x build` fills in. Content-Length is of no use for
 * progress, because it counts compressed bytes and the stream yields uncompressed ones.
 */
declare const COMPILER_BYTES: number;

/** Why the compiler stopped. A trap says only "unreachable", so the panic hook sets this. */
let failure: string | undefined;
let loaded: Promise<void> | undefined;

async function reportProgress(body: ReadableStream<Uint8Array>): Promise<void> {
  const reader = body.getReader();
  let [bytes, reported] = [0, 0];
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    bytes += chunk.value.length;
    const percent = Math.min(Math.floor((100 * bytes) / COMPILER_BYTES), 100);
    if (percent > reported) self.postMessage({ Loading: percent });
    reported = percent;
  }
}

async function loadCompiler(): Promise<void> {
  try {
    const response = await fetch("pkg/worker_bg.wasm");
    // The original response is compiled as it arrives, while a copy of it is counted.
    const copy = response.clone().body;
    await Promise.all([load({ module_or_path: response }), copy && reportProgress(copy)]);
  } catch (cause) {
    failure = `it could not be loaded (${String(cause)})`;
    throw cause;
  }
  start((message) => (failure = message));
}

async function respond(requests: Uint8Array): Promise<void> {
  try {
    await (loaded ??= loadCompiler());
    self.postMessage("Working");
    const responses = answer(requests);
    self.postMessage(responses, { transfer: [responses.buffer] });
  } catch (error) {
    self.postMessage({ Crashed: failure ?? String(error) });
  }
}

self.onmessage = (event: MessageEvent<Uint8Array>) => void respond(event.data);
