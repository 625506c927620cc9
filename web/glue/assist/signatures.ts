// While a call is being typed, shows its function's signatures with the present parameter marked.

import { type EditorState, StateEffect, StateField } from "@codemirror/state";
import { EditorView, keymap, showTooltip, type Tooltip } from "@codemirror/view";
import { FUNCTIONS, GENERIC_TYPES } from "./builtins.js";
import { declarations } from "./declarations.js";

/** How far back the start of a call is looked for. */
const MAX_CALL_LENGTH = 1000;

interface Call {
  name: string;
  start: number;
  argument: number;
}

/** The calls around the cursor, from the innermost. */
function* callsAround(state: EditorState): Generator<Call> {
  const end = state.selection.main.head;
  const from = Math.max(end - MAX_CALL_LENGTH, 0);
  const text = state.sliceDoc(from, end);
  let [depth, argument] = [0, 0];
  for (let at = text.length - 1; at >= 0 && !";{}".includes(text.charAt(at)); at--) {
    const character = text.charAt(at);
    if (character === ")") depth++;
    else if (character === "," && depth === 0) argument++;
    else if (character === "(" && depth > 0) depth--;
    else if (character === "(") {
      const [whole = "", name = ""] = /(\w+)\s*$/.exec(text.slice(Math.max(at - 80, 0), at)) ?? [];
      yield { name, start: from + at - whole.length, argument };
      argument = 0;
    }
  }
}

function element(tag: string, ...children: (Node | string)[]): HTMLElement {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function drawForm(form: string, argument: number): HTMLElement {
  const open = form.indexOf("(") + 1;
  const parameters = form.slice(open, -1).split(",");
  const parts = parameters.flatMap((parameter, index) => [
    index > 0 ? ", " : "",
    index === argument ? element("b", parameter.trim()) : parameter.trim(),
  ]);
  return element("code", form.slice(0, open), ...parts, ")");
}

function describe({ name, start }: Call, state: EditorState): { forms: string[]; help: string } {
  const builtin = FUNCTIONS.find((it) => it.name === name);
  if (builtin) {
    const letters = Object.entries(GENERIC_TYPES)
      .filter(([letter]) => new RegExp(`\\b${letter}\\b`).test(builtin.forms.join()))
      .map(([letter, meaning]) => ` ${letter} is ${meaning}.`);
    return { forms: builtin.forms, help: builtin.help + letters.join("") };
  }
  const own = /^(|if|for|while|[biu]?vec\d|mat\d|float|int)$/.test(name)
    ? []
    : declarations(state.sliceDoc(0, start));
  const forms = own.filter((it) => it.name === name && it.kind === "function");
  return { forms: [...new Set(forms.map((it) => it.detail))], help: "" };
}

function tooltip(state: EditorState): Tooltip | null {
  for (const call of callsAround(state)) {
    const { forms, help } = describe(call, state);
    if (forms.length === 0) continue;
    const dom = element("div", ...forms.map((form) => drawForm(form, call.argument)));
    if (help) dom.append(element("small", help));
    dom.className = "signature";
    return { pos: call.start, above: true, create: () => ({ dom }) };
  }
  return null;
}

const dismiss = StateEffect.define();

/** The tooltip opens on typing and then follows the cursor. A click does not open it. */
const field = StateField.define<Tooltip | null>({
  create: () => null,
  update: (shown, transaction) => {
    const { docChanged, effects, selection, state } = transaction;
    if (effects.some((it) => it.is(dismiss)) || transaction.isUserEvent("select.pointer")) {
      return null;
    }
    const isTyped = transaction.isUserEvent("input.type");
    return isTyped || (shown && (docChanged || selection)) ? tooltip(state) : shown;
  },
  provide: (self) => showTooltip.from(self),
});

function hide(view: EditorView): boolean {
  const wasShown = view.state.field(field) !== null;
  if (wasShown) view.dispatch({ effects: dismiss.of(null) });
  return wasShown;
}

export const signatures = [
  field,
  keymap.of([{ key: "Escape", run: hide }]),
  EditorView.focusChangeEffect.of((_, isFocused) => (isFocused ? null : dismiss.of(null))),
];
