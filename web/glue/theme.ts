// The editor's looks, in the page's colour variables.

import { EditorView } from "@codemirror/view";

const TINTS = 6;

const tints = Object.fromEntries(
  Array.from({ length: TINTS }, (_, index) => [
    `.tint-${String(index)}`,
    { "--tint": `var(--hue-${String(index)})` },
  ]),
);

const wash = (strength: string) =>
  `color-mix(in srgb, var(--tint, transparent) var(${strength}), transparent)`;

const underline = (colour: string) => ({
  backgroundImage: "none",
  paddingBottom: "0",
  textDecoration: `underline wavy ${colour}`,
  textDecorationSkipInk: "none",
  textUnderlineOffset: "3px",
});

export const theme = EditorView.theme({
  ...tints,
  "&": { height: "100%", color: "var(--text)", fontSize: "var(--normal)" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": {
    fontFamily: "var(--mono)",
    fontVariantLigatures: "none",
    lineHeight: "19px",
    scrollbarWidth: "thin",
  },
  ".cm-content": { padding: "6px 0" },
  ".cm-line": { padding: "0 10px 0 8px", background: wash("--wash") },
  ".cm-line.faulty": { background: "var(--removed)" },
  ".cm-cursor": { borderLeft: "2px solid var(--text)" },
  ".cm-selectionBackground, &.cm-focused > .cm-scroller > .cm-selectionLayer .cm-selectionBackground":
    { background: "var(--text-selection)" },
  "&.cm-focused .cm-matchingBracket": {
    background: "none",
    outline: "1px solid var(--border-strong)",
  },
  ".cm-placeholder": { color: "var(--text-faint)" },
  ".cm-gutters": { background: "var(--surface)", color: "var(--text-faint)", border: "none" },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "30px", padding: "0 6px", cursor: "pointer" },
  ".costs": { minWidth: "26px" },
  ".costs .cm-gutterElement": { background: wash("--fill") },
  ".cost": {
    display: "block",
    padding: "0 4px",
    color: "var(--text)",
    fontSize: "var(--small)",
    textAlign: "right",
    borderLeft: "3px solid var(--tint)",
  },
  ".reading": {
    marginLeft: "12px",
    padding: "0 5px",
    borderRadius: "3px",
    background: "color-mix(in srgb, var(--accent) 9%, var(--surface))",
    color: "var(--text-soft)",
    fontSize: "var(--small)",
    userSelect: "none",
  },
  ".pointed": { borderRadius: "2px", boxShadow: "0 0 0 1px var(--lit-edge)" },
  ".selected": {
    borderRadius: "2px",
    background: "var(--lit)",
    boxShadow: "0 0 0 1px var(--lit-edge)",
  },
  ".cm-lintRange-error": underline("var(--error)"),
  ".cm-lintRange-warning": underline("var(--warning)"),
  ".cm-tooltip, .cm-panels": {
    background: "var(--raised)",
    color: "var(--text)",
    borderColor: "var(--border) !important",
    fontFamily: "var(--sans)",
  },
  ".cm-tooltip": { maxWidth: "340px", borderRadius: "6px", boxShadow: "var(--shadow)" },
  ".cm-button, .cm-textfield": {
    background: "var(--surface) !important",
    color: "inherit",
    border: "1px solid var(--border-strong)",
    borderRadius: "4px",
    fontSize: "var(--small)",
  },
  ".cm-panel.cm-search [name=close]": { color: "inherit" },
  ".cm-searchMatch": { background: "var(--text-selection)" },
});
