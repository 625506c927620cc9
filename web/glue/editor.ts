// CodeMirror, behind the few calls that the page makes. Its other side is web/app/src/editor.rs.

import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { bracketMatching, indentOnInput, indentUnit } from "@codemirror/language";
import { nextDiagnostic } from "@codemirror/lint";
import { openSearchPanel, searchKeymap } from "@codemirror/search";
import { Compartment, EditorState, type Extension, type TransactionSpec } from "@codemirror/state";
import {
  drawSelection,
  EditorView,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  placeholder,
  type ViewUpdate,
} from "@codemirror/view";
import type { Ask, Responses } from "./assist/requests.js";
import { glsl } from "./language.js";
import {
  type Cost,
  marks,
  type Problem,
  showCosts,
  showLights,
  showProblems,
  showReadings,
  type Span,
} from "./marks.js";
import { theme } from "./theme.js";

export { markMatches } from "./find.js";
export { listFolders } from "./folders.js";
export { findImage, keepImage } from "./images.js";

type EditorEvent =
  | { Edited: string }
  | { Replaced: string }
  | { Selected: Span }
  | { Pointed: number | null }
  | { Asked: { id: number; topic: keyof Responses; text: string } };

const UNASSISTED: Extension = [];

/** Whether one change has removed all of the text. Deleting its last character does not count. */
function replacesAll({ changes, startState }: ViewUpdate): boolean {
  let replaces = false;
  changes.iterChangedRanges((from, to) => {
    replaces ||=
      to - from > 1 &&
      !startState.sliceDoc(0, from).trim() &&
      !startState.sliceDoc(to).trim() &&
      startState.sliceDoc(from, to).trim() !== "";
  }, true);
  return replaces;
}

export class Editor {
  private readonly host = document.createElement("div");
  private readonly view: EditorView;
  /** The documents that are not shown, each with its own undo history. */
  private readonly hidden = new Map<string, EditorState>();
  private name = "";
  /** Holds the completion and signature extensions, which load when the editor is first focused. */
  private readonly assistance = new Compartment();
  private assistant?: Extension;
  /** What to call with the response to each request that is under way, by its id. */
  private readonly pending = new Map<number, (response: never) => void>();
  private lastId = 0;

  constructor(private readonly report: (event: EditorEvent) => void) {
    // In a shadow root CodeMirror adopts its style sheet, which a strict content policy allows.
    const root = this.host.attachShadow({ mode: "open" });
    this.host.className = "editor";
    this.view = new EditorView({ root, parent: root });
    this.host.focus = () => {
      this.view.focus();
    };
  }

  attach(parent: Element): void {
    parent.append(this.host);
  }

  /** Switches to the document called `name`, keeping its undo history if it still holds `text`. */
  show(name: string, text: string): void {
    this.hidden.set(this.name, this.view.state);
    this.name = name;
    let state = this.hidden.get(name);
    if (state?.doc.toString() !== text) {
      state = EditorState.create({ doc: text, extensions: this.extensions() });
    }
    // A pending completion reads the state that is shown when it ends, so that needs the extension.
    if (this.assistant && this.assistance.get(state) === UNASSISTED) {
      state = state.update({ effects: this.assistance.reconfigure(this.assistant) }).state;
    }
    this.view.setState(state);
    this.reveal(state.selection.main.head);
    if (this.view.hasFocus) void this.assist();
  }

  setCosts(costs: Cost[]): void {
    this.mark(showCosts(this.view.state, costs));
  }

  setReadings(lines: [number, string][]): void {
    this.mark(showReadings(this.view.state, lines));
  }

  setLights(selected: Span[], pointed: Span[]): void {
    this.mark(showLights(this.view.state, selected, pointed));
  }

  setProblems(problems: Problem[]): void {
    this.mark(showProblems(this.view.state, problems));
  }

  reveal(offset: number): void {
    const position = Math.min(offset, this.view.state.doc.length);
    this.view.dispatch({ effects: EditorView.scrollIntoView(position, { yMargin: 40 }) });
  }

  /** Puts the line at `offset` at the top, and the cursor on it. */
  scrollTo(offset: number): void {
    const anchor = Math.min(offset, this.view.state.doc.length);
    const effects = EditorView.scrollIntoView(anchor, { y: "start" });
    this.view.dispatch({ selection: { anchor }, effects });
  }

  /** Takes the response to an `Asked` event. Its type is the one that goes with the topic. */
  respond(id: number, response: never): void {
    this.pending.get(id)?.(response);
    this.pending.delete(id);
  }

  find(): void {
    openSearchPanel(this.view);
  }

  moveCursor(offset: number): void {
    const anchor = Math.min(offset, this.view.state.doc.length);
    this.view.dispatch({ selection: { anchor }, scrollIntoView: true });
    this.view.focus();
  }

  /** Every dispatch forces a layout, so an empty one is skipped. */
  private mark(changes: TransactionSpec[]): void {
    if (changes.length > 0) this.view.dispatch(...changes);
  }

  private readonly ask: Ask = (topic, text) =>
    new Promise((resolve) => {
      const id = ++this.lastId;
      this.pending.set(id, resolve);
      // This may be called during an update of the view, when the page must not call back into it.
      queueMicrotask(() => {
        this.report({ Asked: { id, topic, text } });
      });
    });

  private async assist(): Promise<void> {
    // Without a network the editor still works, and the next focus tries again.
    const module = await import("./assist/index.js").catch(() => undefined);
    this.assistant ??= module?.assist(this.ask);
    if (this.assistant && this.assistance.get(this.view.state) === UNASSISTED) {
      this.view.dispatch({ effects: this.assistance.reconfigure(this.assistant) });
    }
  }

  private extensions(): Extension {
    const selectLine = (view: EditorView, line: { from: number; to: number }) => {
      view.dispatch({ selection: { anchor: line.to, head: line.from }, userEvent: "select" });
      return true;
    };
    return [
      lineNumbers({ domEventHandlers: { mousedown: selectLine } }),
      marks,
      theme,
      glsl,
      this.assistance.of(UNASSISTED),
      history(),
      drawSelection(),
      highlightSpecialChars(),
      bracketMatching(),
      indentOnInput(),
      indentUnit.of("    "),
      placeholder("Paste GLSL, a driver's log or a link here, or drop a file."),
      keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, indentWithTab]),
      keymap.of([{ key: "F8", run: nextDiagnostic }]),
      EditorView.contentAttributes.of({ "aria-label": "Shader source", tabindex: "0" }),
      EditorView.updateListener.of((update) => {
        this.updated(update);
      }),
      EditorView.domEventHandlers({
        focus: () => void this.assist(),
        pointermove: (event) => {
          this.report({ Pointed: this.characterAt(event) });
        },
        pointerleave: () => {
          this.report({ Pointed: null });
        },
        // Typed text is inserted here. The browser's own insertion adds inline styles, which the
        // content policy refuses, and leaks detached nodes into the browser's undo stack.
        beforeinput: (event, view) => {
          const { inputType, data } = event;
          // Choosing an accent replaces the letter before the cursor. That is left to the browser.
          const replacesMore =
            view.state.selection.main.empty && event.getTargetRanges().some((it) => !it.collapsed);
          if (inputType !== "insertText" || !data || view.composing || replacesMore) return false;
          const typing = { userEvent: "input.type", scrollIntoView: true };
          view.dispatch(view.state.replaceSelection(data), typing);
          return true;
        },
        // The page opens dropped files, so the editor must not also insert them.
        drop: (event) => Boolean(event.dataTransfer?.files.length),
      }),
    ];
  }

  private updated(update: ViewUpdate): void {
    const { docChanged, state, transactions } = update;
    if (docChanged) {
      const text = state.doc.toString();
      this.report(replacesAll(update) ? { Replaced: text } : { Edited: text });
    } else if (transactions.some((transaction) => transaction.isUserEvent("select"))) {
      this.report({ Selected: { start: state.selection.main.from, end: state.selection.main.to } });
    }
  }

  /** The offset of the character under the pointer, if there is one. */
  private characterAt({ clientX: x, clientY: y }: MouseEvent): number | null {
    const nearest = this.view.posAtCoords({ x, y });
    if (nearest === null) return null;
    const covers = (offset: number) => {
      const box = offset >= 0 && this.view.coordsForChar(offset);
      return box && box.left <= x && x <= box.right;
    };
    return [nearest, nearest - 1].find(covers) ?? null;
  }
}
