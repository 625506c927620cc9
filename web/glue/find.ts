// Marks what a search found in the rendered rows. A match may span several tokens.

const found = new Map<Element, Range[]>();

function rangesIn(row: Element, wanted: string): Range[] {
  const walker = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
  const places: [Node, number][] = [];
  let text = "";
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    const own = node.nodeValue ?? "";
    for (let offset = 0; offset < own.length; offset++) places.push([node, offset]);
    text += own.toLowerCase();
  }
  const ranges = [];
  for (let at = text.indexOf(wanted); at >= 0; at = text.indexOf(wanted, at + wanted.length)) {
    const [first, last] = [places[at], places[at + wanted.length - 1]];
    if (!first || !last) break;
    const range = new Range();
    range.setStart(...first);
    range.setEnd(last[0], last[1] + 1);
    ranges.push(range);
  }
  return ranges;
}

/** `wanted` is in lower case, and empty once the search is over. */
export function markMatches(scroller: Element, wanted: string): void {
  if (!("highlights" in CSS)) return;
  const rows = wanted ? [...scroller.querySelectorAll(".rows > .match")] : [];
  found.set(
    scroller,
    rows.flatMap((row) => rangesIn(row, wanted)),
  );
  for (const [element, ranges] of found) {
    if (!element.isConnected || ranges.length === 0) found.delete(element);
  }
  CSS.highlights.set("found", new Highlight(...[...found.values()].flat()));
}
