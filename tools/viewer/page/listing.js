// The IR. Its rows wrap, and come in chunks that stay empty, at a guessed height, until they are near the pane.

const LINE_HEIGHT = 19;
const CHARACTER_WIDTH = 7;
const CHUNK = 50;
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

function drawRow({ text, status, index, number }) {
  const code = html("code", {}, ...highlighted(text));
  code.style.setProperty("--indent", text.search(/\S|$/));
  const gutter = `${number ?? ""} ${SIGNS[status] ?? " "}`;
  return html("div", { class: `row ${status}`, "data-index": index, "data-gutter": gutter }, code);
}

class ListingPane {
  rows = [];
  elements = new Map();
  /** The rows that have each of these classes. */
  marks = { selected: new Set(), kin: new Set(), match: new Set() };

  constructor({ onSelect, onScroll }) {
    this.root = byId("listing");
    this.root.addEventListener("scroll", () => (this.paint(), onScroll()));
    this.root.addEventListener("click", (event) => {
      const row = this.rows[event.target.closest(".row")?.dataset.index];
      if (row && getSelection().isCollapsed) onSelect(row);
    });
  }

  show(rows) {
    const columns = Math.max(20, this.root.clientWidth / CHARACTER_WIDTH - 16);
    this.rows = rows;
    this.elements.clear();
    this.chunks = Array.from({ length: Math.ceil(rows.length / CHUNK) }, (_, number) => {
      const lines = this.rowsOf(number).reduce((sum, row) => sum + Math.ceil(row.text.length / columns), 0);
      const chunk = html("div");
      chunk.style.height = `${lines * LINE_HEIGHT}px`;
      return chunk;
    });
    this.root.replaceChildren(...this.chunks);
  }

  rowsOf(number) {
    return this.rows.slice(number * CHUNK, (number + 1) * CHUNK);
  }

  /** Fills a chunk and its neighbours. */
  fill(number) {
    for (const near of [number - 1, number, number + 1].filter((near) => this.chunks[near]?.style.height)) {
      for (const row of this.rowsOf(near)) this.elements.set(row, this.chunks[near].appendChild(drawRow(row)));
      this.chunks[near].style.height = "";
    }
  }

  /** The first of `elements` that reaches into the pane. */
  firstInSight(elements) {
    return [...elements].find((element) => element.offsetTop + element.offsetHeight > this.root.scrollTop + 1);
  }

  get topRow() {
    return this.rows[this.firstInSight(this.firstInSight(this.chunks)?.children ?? [])?.dataset.index];
  }

  elementOf(row) {
    this.fill(Math.floor(row.index / CHUNK));
    return this.elements.get(row);
  }

  /** Puts `row` this many pixels below the top. */
  scrollTo(row, offset) {
    this.root.scrollTop = this.elementOf(row).offsetTop - offset;
  }

  /** Moves only if it must, unless `always`. */
  reveal(row, always = false) {
    const { offsetTop, offsetHeight } = this.elementOf(row);
    const { scrollTop, clientHeight } = this.root;
    const isInSight = offsetTop >= scrollTop && offsetTop + offsetHeight <= scrollTop + clientHeight;
    if (always || !isInSight) this.scrollTo(row, Math.max(0, clientHeight - offsetHeight) / 2);
  }

  paint() {
    const number = this.chunks.indexOf(this.firstInSight(this.chunks));
    for (const near of [number, number + 1]) this.fill(near);
    for (const [row, { classList }] of this.elements) {
      for (const [name, rows] of Object.entries(this.marks)) classList.toggle(name, rows.has(row));
    }
  }
}
