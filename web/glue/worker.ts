// Carries batches of questions to the compiler and their answers back.
// The page's side is web/app/src/connection.rs.

import load, { answer, start } from "./pkg/worker.js";

/** A trap says only "unreachable", so the panic hook leaves its message here. */
let panic: string | undefined;

const loaded = load().then(() => {
  start((message) => (panic = message));
});

async function respond(questions: Uint8Array): Promise<void> {
  try {
    await loaded;
    self.postMessage("Working");
    const answers = answer(questions);
    self.postMessage(answers, { transfer: [answers.buffer] });
  } catch (error) {
    self.postMessage({ Crashed: panic ?? String(error) });
  }
}

self.onmessage = (event: MessageEvent<Uint8Array>) => void respond(event.data);
