// Completion and signatures. The editor loads them once it is used.

import {
  acceptCompletion,
  autocompletion,
  closeCompletion,
  type Completion,
  type CompletionContext,
  type CompletionResult,
  selectedCompletion,
} from "@codemirror/autocomplete";
import { syntaxTree } from "@codemirror/language";
import { type Extension, Prec } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";
import type { Ask, Suggestion } from "./requests.js";
import { signatures } from "./signatures.js";

async function complete(ask: Ask, context: CompletionContext): Promise<CompletionResult | null> {
  const { state, pos, explicit } = context;
  const word = context.matchBefore(/\.?\w*/);
  const isComment = /comment/i.test(syntaxTree(state).resolveInner(pos, -1).name);
  if (!word || isComment || /^\.?\d/.test(word.text) || (!word.text && !explicit)) return null;

  const isMember = word.text.startsWith(".");
  // A swizzle is quicker typed than chosen, and a number may end in a point.
  if (isMember && !explicit && /^\.[xyzwrgbastpq]{0,4}$/.test(word.text)) return null;
  const suggestions = await ask(isMember ? "Members" : "Names", state.sliceDoc(0, pos));
  if (!suggestions) return null;
  const from = word.from + Number(isMember);
  return { from, options: suggestions.map(option), validFor: /^\w*$/ };
}

/** The shader's own names rank first, and then types. */
function option({ name, kind, detail, help, is_declared }: Suggestion): Completion {
  const boost = is_declared ? 2 : Number(kind === "type");
  return { label: name, type: kind, detail, info: help || undefined, boost };
}

/** After a name that is typed in full, Enter starts a line as it would without the list. */
function closeIfComplete(view: EditorView): boolean {
  const [label, end] = [selectedCompletion(view.state)?.label, view.state.selection.main.head];
  if (label && view.state.sliceDoc(Math.max(end - label.length, 0), end) === label)
    closeCompletion(view);
  return false;
}

const theme = EditorView.theme({
  ".cm-tooltip.cm-tooltip-autocomplete > ul": {
    minWidth: "200px",
    maxWidth: "338px",
    maxHeight: "180px",
    padding: "3px",
    fontFamily: "var(--mono)",
    fontVariantLigatures: "none",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "3px 6px", borderRadius: "4px" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li[aria-selected]": {
    background: "var(--text-selection)",
    color: "var(--text)",
  },
  ".cm-completionMatchedText": { fontWeight: "700", textDecoration: "none" },
  ".cm-completionDetail": { color: "var(--text-soft)", fontStyle: "normal" },
  ".cm-tooltip.cm-completionInfo": { padding: "5px 9px" },
  ".signature": { display: "grid", gap: "2px", padding: "5px 9px", maxWidth: "460px" },
  ".signature code": { fontFamily: "var(--mono)", fontSize: "var(--small)" },
  ".signature b": { color: "var(--accent)" },
  ".signature small": { color: "var(--text-soft)", fontSize: "var(--small)" },
});

export function assist(ask: Ask): Extension {
  return [
    Prec.highest(keymap.of([{ key: "Enter", run: closeIfComplete }])),
    autocompletion({ override: [(context) => complete(ask, context)], icons: false }),
    Prec.high(keymap.of([{ key: "Tab", run: acceptCompletion }])),
    signatures(ask),
    theme,
  ];
}
