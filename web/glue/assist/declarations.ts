// The names that a shader declares. They are found by one sweep over its tokens, because text that
// is being typed rarely compiles.

import { isType } from "../language.js";

export interface Declaration {
  name: string;
  kind: "function" | "variable" | "property" | "type" | "constant";
  /** A variable's type, a function's signature, or a macro's text. */
  detail: string;
}

const TOKEN = /\/\/.*|\/\*[^]*?(?:\*\/|$)|#(?:\\\n|.)*|[A-Za-z_]\w*|\d[\w.]*|[(){}[\],;]/g;
const MACRO = /^#\s*define\s+(\w+)(\([^)]*\))?\s*(.*)/;
const MAX_DETAIL = 60;

interface Scope {
  names: Declaration[];
  /** Whether the scope is the body of a struct, so that its names are members. */
  isStruct: boolean;
}

/** What can be named at the end of `text`, the innermost last. Members come from any struct. */
export function declarations(text: string): Declaration[] {
  const outermost: Scope = { names: [], isStruct: false };
  const [scopes, structs] = [[outermost], new Set<string>()];
  /** Parameters and loop variables, which belong to the body after their parentheses. */
  let pending: Declaration[] = [];
  let [previous, depth] = ["", 0];
  /** The type of the current declaration, which also applies to names after a comma. */
  let list: string | undefined;
  let heading: { declaration: Declaration; start: number } | undefined;
  let [typeStart, opensStruct] = [0, false];

  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    const scope = scopes.at(-1) ?? outermost;
    if (token.startsWith("/")) continue;
    if (token.startsWith("#")) {
      outermost.names.push(...macro(token));
      continue;
    }
    const end = index + token.length;
    if (isType(token) || structs.has(token)) {
      typeStart = index;
    } else if (previous === "struct" && /^\w/.test(token)) {
      structs.add(token);
      scope.names.push({ name: token, kind: "type", detail: "struct" });
    } else if (/^[A-Za-z_]/.test(token)) {
      const repeated = previous === "," && depth === 0 ? list : undefined;
      const type = isType(previous) || structs.has(previous) ? previous : repeated;
      opensStruct ||= token === "struct";
      // The word at the very end is the one that is being typed.
      if (type && end < text.length) {
        const declaration: Declaration = { name: token, kind: "variable", detail: type };
        if (scope.isStruct) outermost.names.push({ ...declaration, kind: "property" });
        else (depth > 0 ? pending : scope.names).push(declaration);
        if (depth === 0 && /^\s*\(/.test(text.slice(end, end + 8))) {
          heading = { declaration, start: typeStart };
        } else if (depth === 0) {
          list = type;
        }
      }
    } else if ("([".includes(token)) {
      depth++;
    } else if (")]".includes(token)) {
      depth = Math.max(depth - 1, 0);
      if (heading && depth === 0) {
        const detail = text.slice(heading.start, end).replace(/\s+/g, " ");
        Object.assign(heading.declaration, { kind: "function", detail });
        heading = undefined;
      }
    } else if (token === "{") {
      scopes.push({ names: pending, isStruct: opensStruct });
      [pending, list, depth, opensStruct] = [[], undefined, 0, false];
    } else if (token === "}" || (token === ";" && depth === 0)) {
      if (token === "}" && scopes.length > 1) scopes.pop();
      [pending, list, depth] = [[], undefined, 0];
    }
    previous = token;
  }
  return [...scopes.flatMap((scope) => scope.names), ...pending];
}

function macro(directive: string): Declaration[] {
  const [, name, parameters, body = ""] = MACRO.exec(directive) ?? [];
  if (!name) return [];
  return parameters
    ? [{ name, kind: "function", detail: name + parameters }]
    : [{ name, kind: "constant", detail: body.slice(0, MAX_DETAIL) }];
}
