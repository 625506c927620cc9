// Syntax colours for GLSL.

import {
  HighlightStyle,
  StreamLanguage,
  type StringStream,
  syntaxHighlighting,
} from "@codemirror/language";
import { clike } from "@codemirror/legacy-modes/mode/clike";
import type { Extension } from "@codemirror/state";
import { tags } from "@lezer/highlight";
import { KEYWORDS, TYPES } from "./words.js";

const colours = HighlightStyle.define([
  { tag: [tags.keyword, tags.meta], color: "var(--syntax-keyword)" },
  { tag: tags.typeName, color: "var(--syntax-type)" },
  { tag: tags.standard(tags.variableName), color: "var(--syntax-opcode)" },
  { tag: [tags.number, tags.atom], color: "var(--syntax-number)" },
  { tag: tags.comment, color: "var(--text-faint)" },
]);

const table = (words: string) => Object.fromEntries(words.split(/\s+/).map((word) => [word, true]));

const mode = clike({
  name: "glsl",
  keywords: table(KEYWORDS),
  types: table(TYPES),
  blockKeywords: table("do else for if struct switch while"),
  hooks: {
    "#": (stream: StringStream) => {
      stream.eatWhile(/\w/);
      return "meta";
    },
    token: (stream: StringStream, _: unknown, style: string | null) => {
      if (style !== "variable") return undefined;
      return stream.peek() === "(" ? "builtin" : undefined;
    },
  },
});

export const glsl: Extension = [StreamLanguage.define(mode), syntaxHighlighting(colours)];
