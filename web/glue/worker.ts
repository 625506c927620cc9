// Carries batches of questions to the compiler and their answers back.
// The page's side is web/app/src/connection.rs.
//
// The whole compiler is a large download. So the worker that fills the panes begins with the starter,
// a small module that knows only the default target, and hands over once the whole one has come.

import loadWhole, * as whole from "./pkg/worker.js";

/** A quick build of the site has no starter. */
declare const HAS_STARTER: boolean;
/** How long the first view has the network to itself. */
const HEAD_START_MILLISECONDS = 500;

/** A trap says only "unreachable", so the panic hook leaves its message here. */
let panic: string | undefined;
const onPanic = (message: string) => (panic = message);

async function loadStarter() {
  const [module, catalog] = await Promise.all([
    import("./pkg/starter.js").then(async (module) => (await module.default(), module)),
    fetch("pkg/catalog.bin").then(async (response) => new Uint8Array(await response.arrayBuffer())),
  ]);
  module.start(onPanic);
  return {
    answer: (batch: Uint8Array) => module.answer(batch, catalog),
    handover: module.handover,
  };
}

/** Absent once it has handed over. */
let starter =
  HAS_STARTER && self.name === "compiler" ? loadStarter().catch(() => undefined) : undefined;
let headStart: number | undefined;
let wholeLoaded: Promise<void> | undefined;

async function handOver(): Promise<void> {
  await loadWhole();
  whole.start(onPanic);
  const compilation = (await starter)?.handover();
  starter = undefined;
  if (compilation?.length) whole.answer(compilation);
}

function needWhole(): Promise<void> {
  return (wholeLoaded ??= handOver());
}

async function answerAsStarter(questions: Uint8Array) {
  const loaded = await starter;
  const answers = starter && loaded?.answer(questions);
  if (answers && headStart === undefined && loaded?.handover().length) {
    // A failure is reported when an answer depends on it.
    headStart = setTimeout(() => void needWhole().catch(() => undefined), HEAD_START_MILLISECONDS);
  }
  return answers;
}

async function respond(questions: Uint8Array): Promise<void> {
  try {
    let answers = await answerAsStarter(questions);
    if (!answers) {
      if (starter) self.postMessage("Loading");
      await needWhole();
    }
    self.postMessage("Working");
    answers ??= whole.answer(questions);
    self.postMessage(answers, { transfer: [answers.buffer] });
  } catch (error) {
    self.postMessage({ Crashed: panic ?? String(error) });
  }
}

self.onmessage = (event: MessageEvent<Uint8Array>) => void respond(event.data);
