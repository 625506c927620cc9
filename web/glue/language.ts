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

const colours = HighlightStyle.define([
  { tag: [tags.keyword, tags.meta], color: "var(--syntax-keyword)" },
  { tag: tags.typeName, color: "var(--syntax-type)" },
  { tag: tags.standard(tags.variableName), color: "var(--syntax-opcode)" },
  { tag: [tags.number, tags.atom], color: "var(--syntax-number)" },
  { tag: tags.comment, color: "var(--text-faint)" },
]);

export const KEYWORDS =
  "attribute break case centroid const continue default discard do else flat for highp if in " +
  "inout invariant layout lowp mediump noperspective out patch precise precision return smooth " +
  "struct switch uniform varying while";
const TYPE = /^(void|bool|u?int|float|[biu]?vec[2-4]|mat[2-4](x[2-4])?|[iu]?sampler[\dCB]\w*)$/;

export const isType = (word: string) => TYPE.test(word);

const table = (words: string) => Object.fromEntries(words.split(" ").map((word) => [word, true]));

const mode = clike({
  name: "glsl",
  keywords: table(KEYWORDS),
  blockKeywords: table("do else for if struct switch while"),
  hooks: {
    "#": (stream: StringStream) => {
      stream.eatWhile(/\w/);
      return "meta";
    },
    token: (stream: StringStream, _: unknown, style: string | null) => {
      if (style !== "variable") return undefined;
      if (isType(stream.current())) return "type";
      return stream.peek() === "(" ? "builtin" : undefined;
    },
  },
});

export const glsl: Extension = [StreamLanguage.define(mode), syntaxHighlighting(colours)];
