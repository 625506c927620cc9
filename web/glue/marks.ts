// What the compiler's results add to the editor: tints, costs, values, highlights and problems.

import { type Diagnostic, diagnosticCount, setDiagnostics } from "@codemirror/lint";
import {
  type EditorState,
  type Extension,
  RangeSet,
  type RangeValue,
  StateEffect,
  StateField,
  type TransactionSpec,
} from "@codemirror/state";
import { Decoration, EditorView, gutter, GutterMarker, WidgetType } from "@codemirror/view";

export interface Cost {
  line: number;
  slots: number;
  help: string;
  tint: string;
}

export interface Span {
  start: number;
  end: number;
}

export interface Problem extends Span {
  severity: "error" | "warning";
  message: string;
}

/** `RangeSet.eq` would not do: it passes over marks, and compares only widgets and the like. */
function areEqual(first: RangeSet<RangeValue>, second: RangeSet<RangeValue>): boolean {
  const [a, b] = [first.iter(), second.iter()];
  while (a.value && b.value && a.from === b.from && a.to === b.to && a.value.eq(b.value)) {
    a.next();
    b.next();
  }
  return !a.value && !b.value;
}

/** A set of ranges that moves with edits until the compiler sends a new one. */
function layer<T extends RangeValue>() {
  const replace = StateEffect.define<RangeSet<T>>();
  const field = StateField.define<RangeSet<T>>({
    create: () => RangeSet.empty as RangeSet<T>,
    update: (ranges, transaction) =>
      transaction.effects.find((effect) => effect.is(replace))?.value ??
      ranges.map(transaction.changes),
  });
  const show = (state: EditorState, ranges: RangeSet<T>): TransactionSpec[] => {
    // The editor has no layers until its first document.
    const shown = state.field(field, false) ?? ranges;
    return areEqual(shown, ranges) ? [] : [{ effects: replace.of(ranges) }];
  };
  return { show, field };
}

class CostMarker extends GutterMarker {
  constructor(private readonly cost: Cost) {
    super();
    this.elementClass = cost.tint;
  }

  override eq({ cost }: CostMarker): boolean {
    return cost.help === this.cost.help && cost.tint === this.cost.tint;
  }

  override toDOM(): Node {
    const element = document.createElement("span");
    element.className = "cost";
    element.textContent = String(this.cost.slots);
    element.dataset.help = this.cost.help;
    return element;
  }
}

class Reading extends WidgetType {
  constructor(private readonly text: string) {
    super();
  }

  override eq(other: Reading): boolean {
    return other.text === this.text;
  }

  override toDOM(): HTMLElement {
    const element = document.createElement("span");
    element.className = "reading";
    element.textContent = this.text;
    return element;
  }
}

const readings = layer<Decoration>();
const tints = layer<Decoration>();
const lights = layer<Decoration>();
const errorLines = layer<Decoration>();
const costs = layer<GutterMarker>();

export const marks: Extension = [
  [tints, lights, errorLines, readings].map(({ field }) => [
    field,
    EditorView.decorations.from(field),
  ]),
  costs.field,
  gutter({ class: "costs", markers: (view) => view.state.field(costs.field) }),
];

export function showCosts(state: EditorState, all: Cost[]): TransactionSpec[] {
  const { doc } = state;
  const lines = all.filter((cost) => cost.line <= doc.lines);
  const start = (cost: Cost) => doc.line(cost.line).from;
  const tinted = lines.map((cost) => Decoration.line({ class: cost.tint }).range(start(cost)));
  const markers = lines.map((cost) => new CostMarker(cost).range(start(cost)));
  return [...tints.show(state, RangeSet.of(tinted)), ...costs.show(state, RangeSet.of(markers))];
}

/** Each entry of `lines` is a line number and the value that the line computed. */
export function showReadings(state: EditorState, lines: [number, string][]): TransactionSpec[] {
  const { doc } = state;
  const widgets = lines
    .filter(([line]) => line <= doc.lines)
    .map(([line, text]) =>
      Decoration.widget({ widget: new Reading(text), side: 1 }).range(doc.line(line).to),
    );
  return readings.show(state, RangeSet.of(widgets));
}

export function showLights(
  state: EditorState,
  selected: Span[],
  pointed: Span[],
): TransactionSpec[] {
  const ranges = (spans: Span[], name: string) =>
    spans
      .filter(({ start, end }) => start < end && end <= state.doc.length)
      .map(({ start, end }) => Decoration.mark({ class: name }).range(start, end));
  const all = [...ranges(selected, "selected"), ...ranges(pointed, "pointed")];
  return lights.show(state, RangeSet.of(all, true));
}

export function showProblems(state: EditorState, problems: Problem[]): TransactionSpec[] {
  const clamp = (offset: number) => Math.min(offset, state.doc.length);
  const diagnostics = problems.map(({ start, end, ...rest }): Diagnostic => ({
    from: clamp(start),
    to: clamp(end),
    ...rest,
  }));
  const lines = diagnostics
    .filter(({ severity }) => severity === "error")
    .map(({ from }) => Decoration.line({ class: "faulty" }).range(state.doc.lineAt(from).from));
  const hasAny = diagnostics.length > 0 || diagnosticCount(state) > 0;
  return [
    ...(hasAny ? [setDiagnostics(state, diagnostics)] : []),
    ...errorLines.show(state, RangeSet.of(lines, true)),
  ];
}
