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
import { type EditorState, type Extension, Prec } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";
import { KEYWORDS } from "../language.js";
import { type Builtin, BUILTIN_VARIABLES, FUNCTIONS, TYPES } from "./builtins.js";
import { declarations } from "./declarations.js";
import { signatures } from "./signatures.js";

/** The equivalent desktop version. Text without `#version` may be a Shadertoy, so it gets 460. */
function version(state: EditorState): number {
  const number = Number(/^\s*#\s*version\s+(\d+)/m.exec(state.sliceDoc(0, 4096))?.[1] ?? 460);
  return number === 100 ? 110 : number;
}

function complete(stage: string, context: CompletionContext): CompletionResult | null {
  const { state, pos, explicit } = context;
  const word = context.matchBefore(/\.?\w*/);
  const isComment = /comment/i.test(syntaxTree(state).resolveInner(pos, -1).name);
  if (!word || isComment || /^\.?\d/.test(word.text) || (!word.text && !explicit)) return null;

  const isMember = word.text.startsWith(".");
  // A swizzle is quicker typed than chosen, and a number may end in a point.
  if (isMember && !explicit && /^\.[xyzwrgbastpq]{0,4}$/.test(word.text)) return null;
  const own = declarations(state.sliceDoc(0, pos))
    .filter(({ kind }) => (kind === "property") === isMember)
    .map(({ name, kind, detail }): [string, Completion] => [
      name,
      { label: name, type: kind, detail: withoutName(detail, name), boost: 2 },
    ]);
  const options = [...new Map(own).values(), ...(isMember ? [] : languageNames(stage, state))];
  return { from: word.from + Number(isMember), options, validFor: /^\w*$/ };
}

function withoutName(detail: string, name: string): string {
  const parameters = detail.indexOf(`${name}(`);
  return parameters < 0 ? detail : detail.slice(parameters + name.length);
}

function languageNames(stage: string, state: EditorState): Completion[] {
  const newest = version(state);
  const offered = (builtins: Builtin[], type: string) =>
    builtins
      .filter(({ since, stages }) => since <= newest && (stages?.includes(stage) ?? true))
      .map(({ name, forms: [form = ""], help }) => ({
        label: name,
        type,
        detail: withoutName(form, name),
        info: help,
      }));
  return [
    ...offered(FUNCTIONS, "function"),
    ...offered(BUILTIN_VARIABLES, "variable"),
    ...TYPES.map((label) => ({ label, type: "type", boost: 1 })),
    ...KEYWORDS.split(" ").map((label) => ({ label, type: "keyword" })),
  ];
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

export function assist(stage: string): Extension {
  return [
    Prec.highest(keymap.of([{ key: "Enter", run: closeIfComplete }])),
    autocompletion({ override: [(context) => complete(stage, context)], icons: false }),
    Prec.high(keymap.of([{ key: "Tab", run: acceptCompletion }])),
    signatures,
    theme,
  ];
}
