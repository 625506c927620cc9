// While a call is being typed, shows its function's signatures with the present parameter marked.

import { type Extension, StateEffect, StateField } from "@codemirror/state";
import { EditorView, keymap, showTooltip, type Tooltip, ViewPlugin } from "@codemirror/view";
import type { Ask, Call, Signature } from "./requests.js";

function element(tag: string, ...children: (Node | string)[]): HTMLElement {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function drawSignature({ head, parameters }: Signature, argument: number): HTMLElement {
  const parts = parameters.flatMap((parameter, index) => [
    index > 0 ? ", " : "",
    index === argument ? element("b", parameter) : parameter,
  ]);
  return element("code", `${head}(`, ...parts, ")");
}

function tooltip({ start, argument, signatures, help }: Call): Tooltip {
  const dom = element("div", ...signatures.map((it) => drawSignature(it, argument)));
  if (help) dom.append(element("small", help));
  dom.className = "signature";
  return { pos: start, above: true, create: () => ({ dom }) };
}

interface Help {
  /** Typing switches it on. It then follows the cursor until that is outside every call. */
  isOn: boolean;
  /** The last response. It stays until the next one comes, so that it does not flicker. */
  tooltip: Tooltip | null;
}

const OFF: Help = { isOn: false, tooltip: null };
const show = StateEffect.define<Call | null>();

const field = StateField.define<Help>({
  create: () => OFF,
  update: (help, transaction) => {
    if (transaction.isUserEvent("select.pointer")) return OFF;
    for (const effect of transaction.effects) {
      if (effect.is(show))
        return effect.value ? { isOn: true, tooltip: tooltip(effect.value) } : OFF;
    }
    if (!transaction.docChanged) return help;
    const shown = help.tooltip;
    return {
      isOn: help.isOn || transaction.isUserEvent("input.type"),
      tooltip: shown && { ...shown, pos: transaction.changes.mapPos(shown.pos) },
    };
  },
  provide: (self) => showTooltip.from(self, (help) => help.tooltip),
});

/** Asks about each new text or cursor position, and drops a response that has been overtaken. */
function requester(ask: Ask): Extension {
  return ViewPlugin.define((view) => {
    let latest = 0;
    const refresh = async () => {
      const request = ++latest;
      const call = await ask("Call", view.state.sliceDoc(0, view.state.selection.main.head));
      if (request === latest && view.state.field(field).isOn) {
        view.dispatch({ effects: show.of(call) });
      }
    };
    return {
      update: ({ docChanged, selectionSet, state }) => {
        if ((docChanged || selectionSet) && state.field(field).isOn) void refresh();
      },
      destroy: () => {
        latest++;
      },
    };
  });
}

function hide(view: EditorView): boolean {
  const { isOn, tooltip } = view.state.field(field);
  if (isOn) view.dispatch({ effects: show.of(null) });
  return tooltip !== null;
}

export function signatures(ask: Ask): Extension {
  return [
    field,
    requester(ask),
    keymap.of([{ key: "Escape", run: hide }]),
    EditorView.focusChangeEffect.of((_, isFocused) => (isFocused ? null : show.of(null))),
  ];
}
