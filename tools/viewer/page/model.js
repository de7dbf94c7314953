// The data that document.py wrote, and questions about it.

const DATA = JSON.parse(byId("data").textContent);
const STATUS_OF_MARK = { s: "same", a: "added", r: "removed" };
const CONSTANT_LINE = /(%\w+) = nn\.constant .*?(?: loc\("(.*)"\))?$/;
const SIGNS = { added: "+", changed: "~", removed: "−" };

/** The passes that changed something or failed. The others are listed, but have nothing to show. */
const STEPS = DATA.steps.filter((step) => step.result || step.error);

/** So that "1x64", "1, 64" and "1×64" find the same shapes. */
const normalized = (text) => text.toLowerCase().replace(/\s*[,×]\s*/g, "x");

/** What the box says, and the values and names of the constants in it. */
function searchText({ card, values, rows }) {
  const { title, name, place, details, constants, shapes } = card;
  const ofConstants = rows.flatMap((row) => row.text.match(CONSTANT_LINE)?.slice(1) ?? []);
  const parts = [title, name, place, ...details, ...constants, ...shapes, ...values, ...ofConstants];
  return parts.map((part) => `${normalized(part ?? "")} `).join("");
}

/** One step as the panes show it, with or without what its pass removed. */
class View {
  constructor(step, withRemoved) {
    const drawing = (withRemoved && step.changes) || step.result;
    this.note = drawing.note;
    this.frames = drawing.frames.map(([title, x, y, width, height]) => ({ title, x, y, width, height }));
    this.readNodes(step, drawing, this.readRows(step, withRemoved));
    this.links = drawing.links.map((link) => this.readLink(...link));
    this.width = this.height = 1;
    for (const { x, y, width, height } of [...this.nodes, ...this.links, ...this.frames]) {
      this.width = Math.max(this.width, x + width);
      this.height = Math.max(this.height, y + height);
    }
  }

  /** Gives all rows, also the removed ones. */
  readRows(step, withRemoved) {
    const { lines, marks } = step;
    const all = lines.map((text, index) => ({ text: DATA.texts[text], status: STATUS_OF_MARK[marks[index]] }));
    const after = all.filter((row) => row.status !== "removed");
    after.forEach((row, index) => (row.number = index + 1));
    this.rows = withRemoved ? all : after;
    this.rows.forEach((row, index) => (row.index = index));
    return all;
  }

  readNodes(step, drawing, allRows) {
    const described = new Map(step.nodes.map(([id, ...rest]) => [id, rest]));
    this.nodes = drawing.nodes.map(([id, x, y, width, height]) => {
      const [card, status, values, runs] = described.get(id);
      const rows = runs.flatMap(([start, end]) => allRows.slice(start, end));
      return { id, x, y, width, height, card: DATA.cards[card], status, values, rows, inputs: [], users: [] };
    });
    this.byId = new Map(this.nodes.map((node) => [node.id, node]));
    // A line belongs to the first box that has it, unless a later one starts with it.
    for (const node of this.nodes) for (const row of node.rows) row.node ??= node;
    for (const node of this.nodes.toReversed()) if (node.rows.length) node.rows[0].node = node;
  }

  readLink(from, to, kind, status, points) {
    const [source, target] = [this.byId.get(from), this.byId.get(to)];
    const [xs, ys] = [0, 1].map((axis) => points.filter((_, index) => index % 2 === axis));
    const [x, y] = [Math.min(...xs), Math.min(...ys)];
    if (status !== "removed" || target.status === "removed") target.inputs.push(source);
    if (status !== "removed" || source.status === "removed") source.users.push(target);
    return { source, target, kind, status, points, x, y, width: Math.max(...xs) - x, height: Math.max(...ys) - y };
  }

  /** The nodes that have every word of `query`. A word such as %12 is the whole name of a value. */
  search(query) {
    const words = normalized(query).split(/\s+/).filter(Boolean);
    const has = (node, word) => (node.text ??= searchText(node)).includes(word.startsWith("%") ? `${word} ` : word);
    return words.length ? this.nodes.filter((node) => words.every((word) => has(node, word))) : [];
  }

  /** Where "next change" stops. A run of removed nodes is one stop, together with the node that replaces it. */
  changes() {
    const runs = [];
    let last = null;
    for (const node of this.nodes) {
      const continues = last?.status === "removed" && node.status !== "same";
      if (continues && node.status !== "removed") runs[runs.length - 1] = node;
      else if (!continues && node.status !== "same") runs.push(node);
      last = node;
    }
    return runs;
  }

  /** The removed nodes just before `node` in the IR, the nearest first. */
  replacedBy(node) {
    const before = this.nodes.slice(0, this.nodes.indexOf(node));
    return before.slice(before.findLastIndex((each) => each.status !== "removed") + 1).reverse();
  }

  /** The node here that stands for `node` of another step: itself, or else what came of the same ONNX node. */
  counterpart(node) {
    this.byName ??= new Map(this.nodes.toReversed().map((each) => [each.card.name, each]));
    return this.byId.get(node.id) ?? (node.card.name ? this.byName.get(node.card.name) : undefined);
  }
}
