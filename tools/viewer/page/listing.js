// The IR. Only the rows in sight have elements.

const LINE_HEIGHT = 19;
const GUTTER_COLUMNS = 10;
const TOKEN = new RegExp(
  [
    String.raw`(?<location>\bloc\("(?:[^"\\]|\\.)*"\))`,
    String.raw`(?<string>"(?:[^"\\]|\\.)*")`,
    String.raw`(?<value>%[\w$.]+)`,
    String.raw`(?<type>\b(?:tensor|memref|vector)<[^<>]*(?:<[^<>]*>[^<>]*)*>)`,
    String.raw`(?<op>(?<=^\s*|^\s*%[^=]*= )[a-z_]\w*\.[\w.]+)`,
  ].join("|"),
  "g",
);

function highlighted(text) {
  const parts = [];
  let end = 0;
  for (const match of text.matchAll(TOKEN)) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name]);
    parts.push(text.slice(end, match.index), html("span", { class: kind }, match[0]));
    end = match.index + match[0].length;
  }
  return [...parts, text.slice(end)];
}

class ListingPane {
  rows = [];
  selected = new Set();
  elements = new Map();

  constructor({ onSelect }) {
    this.root = byId("listing");
    this.root.addEventListener("scroll", () => this.paint());
    this.root.addEventListener("click", (event) => {
      const row = this.rows[event.target.closest(".row")?.dataset.index];
      if (row && getSelection().isCollapsed) onSelect(row.node);
    });
    new ResizeObserver(() => this.paint()).observe(this.root);
  }

  /** The first line in sight that is also in `rows` stays where it is. */
  show(rows) {
    const indices = new Map(rows.map((row, index) => [row.text, index]));
    const top = Math.floor(this.root.scrollTop / LINE_HEIGHT);
    const steady = this.rows.slice(top).find((row) => row.text.includes(" = ") && indices.has(row.text));
    const shift = steady && top ? indices.get(steady.text) - steady.index : 0;
    const scrollTop = this.root.scrollTop + shift * LINE_HEIGHT;
    const columns = rows.reduce((most, row) => Math.max(most, row.text.length), 0) + GUTTER_COLUMNS;
    this.rows = rows;
    this.elements.clear();
    byId("rows").replaceChildren();
    Object.assign(byId("rows").style, { height: `${rows.length * LINE_HEIGHT}px`, width: `${columns}ch` });
    this.root.scrollTop = scrollTop;
    this.paint();
  }

  reveal(row) {
    const { scrollTop, clientHeight } = this.root;
    const top = row.index * LINE_HEIGHT;
    const isInSight = top >= scrollTop && top <= scrollTop + clientHeight - 3 * LINE_HEIGHT;
    if (!isInSight) this.root.scrollTop = top - clientHeight / 2;
  }

  paint() {
    const first = Math.max(0, Math.floor(this.root.scrollTop / LINE_HEIGHT) - 5);
    const rows = this.rows.slice(first, first + Math.ceil(this.root.clientHeight / LINE_HEIGHT) + 10);
    const elements = new Map(rows.map((row) => [row, this.elements.get(row) ?? this.draw(row)]));
    for (const [row, element] of this.elements) if (!elements.has(row)) element.remove();
    // Rows that stay are not touched, so that text stays selected.
    let next = null;
    for (const [row, element] of [...elements].reverse()) {
      element.classList.toggle("selected", this.selected.has(row));
      if (!element.parentNode) byId("rows").insertBefore(element, next);
      next = element;
    }
    this.elements = elements;
  }

  draw({ text, status, index, number }) {
    const gutter = `${number ?? ""} ${SIGNS[status] ?? " "}`;
    const attributes = { class: `row ${status}`, "data-index": index, "data-gutter": gutter };
    const element = html("div", attributes, ...highlighted(text));
    element.style.top = `${index * LINE_HEIGHT}px`;
    return element;
  }
}
