// The data that document.py wrote, and questions about it.

const DATA = JSON.parse(byId("data").textContent);
const STATUS_OF_MARK = { s: "same", a: "added", r: "removed" };
const SIGNS = { added: "+", changed: "~", removed: "−" };

/** Every op that there ever was, by its number. */
const OPS = DATA.ops.map(([title, name]) => ({ title: DATA.texts[title], name: DATA.texts[name] }));

DATA.steps.forEach((step, index) => (step.index = index));

/** The passes that changed something or failed. The others are listed, but have nothing to show. */
const STEPS = DATA.steps.filter((step) => step.result || step.error);

const stepThatAdded = (op) => DATA.steps.findLast((step) => !step.error && step.firstNew <= op);

/**
 * One step as the panes show it, with or without what its pass removed.
 *
 * What can be selected is an item: a node of the graph, or an op such as a constant, which has only rows of the IR.
 * Each has an `op`, a `title`, a `name`, a `status`, `rows`, and the `node` that shows it, if any does.
 */
class View {
  constructor(step, withRemoved) {
    this.step = step;
    // A pass that failed shows the graph that it was given.
    const shown = step.error ? STEPS.at(-2) : step;
    withRemoved &&= !step.error;
    const drawing = (withRemoved && shown.changes) || shown.result;
    this.note = drawing.note;
    this.frames = drawing.frames.map(([title, x, y, width, height]) => ({ title, x, y, width, height }));
    this.readNodes(shown, drawing, this.readRows(shown, withRemoved));
    this.links = drawing.links.map((link) => this.readLink(...link));
    if (step.error) for (const each of [...this.nodes, ...this.links, ...this.rows]) each.status = "same";
    this.findItems();
    this.changes = this.findChanges();
    this.width = this.height = 1;
    for (const { x, y, width, height } of [...this.nodes, ...this.links, ...this.frames]) {
      this.width = Math.max(this.width, x + width);
      this.height = Math.max(this.height, y + height);
    }
  }

  /** Gives all rows, also the removed ones. */
  readRows({ lines, marks, owners }, withRemoved) {
    const read = (text, at) => ({ text: DATA.texts[text], status: STATUS_OF_MARK[marks[at]], op: owners[at] });
    const all = lines.map(read);
    const after = all.filter((row) => row.status !== "removed");
    after.forEach((row, index) => (row.number = index + 1));
    this.rows = withRemoved ? all : after;
    this.rows.forEach((row, index) => (row.index = index));
    return all;
  }

  readNodes(step, drawing, allRows) {
    const described = new Map(step.nodes.map(([id, ...rest]) => [id, rest]));
    this.nodes = drawing.nodes.map(([id, x, y, width, height]) => {
      const [op, number, status, values, runs] = described.get(id);
      const [card, rows] = [DATA.cards[number], runs.flatMap(([start, end]) => allRows.slice(start, end))];
      const { title, name, family } = card;
      const node = { id, op, x, y, width, height, card, title, name, status, values, rows, isPort: family === "port" };
      return Object.assign(node, { node, inputs: [], users: [] });
    });
    this.byId = new Map(this.nodes.map((node) => [node.id, node]));
    for (const node of this.nodes) for (const row of node.rows) row.node ??= node;
  }

  readLink(from, to, kind, status, points) {
    const [source, target] = [this.byId.get(from), this.byId.get(to)];
    const [xs, ys] = [0, 1].map((axis) => points.filter((_, index) => index % 2 === axis));
    const [x, y] = [Math.min(...xs), Math.min(...ys)];
    if (status !== "removed" || target.status === "removed") target.inputs.push(source);
    if (status !== "removed" || source.status === "removed") source.users.push(target);
    return { source, target, kind, status, points, x, y, width: Math.max(...xs) - x, height: Math.max(...ys) - y };
  }

  findItems() {
    this.byOp = new Map(this.nodes.filter((node) => !node.isPort).map((node) => [node.op, node]));
    for (const row of this.rows) {
      const { op, status } = row;
      if (!this.byOp.has(op)) this.byOp.set(op, { ...OPS[op], op, status, rows: [] });
      const item = this.byOp.get(op);
      if (item.card) continue;
      item.rows.push(row);
      item.node ??= row.node;
      if (item.status !== status) item.status = "changed";
    }
    this.items = [...this.nodes, ...[...this.byOp.values()].filter((item) => !item.card)];
  }

  /** Where "next change" stops: at what the pass made, and once for each run of nodes that it only removed. */
  findChanges() {
    const isChange = (item) => item !== undefined && item.status !== "same";
    const isStop = (node, index) => {
      if (node.status !== "removed") return isChange(node);
      const heir = this.heirOf(node);
      return !(isChange(heir) && heir.card) && this.nodes[index - 1]?.status !== "removed";
    };
    const stops = this.nodes.filter(isStop);
    return stops.length ? stops : this.items.filter(isChange);
  }

  heirOf(item) {
    return this.byOp.get(eventAt(this.step, item.op).heir);
  }

  /** The removed nodes that became `node`, or that are in a run with it. The nearest come first. */
  removedWith(node) {
    const removed = this.nodes.filter((each) => each.status === "removed");
    const later = this.nodes.slice(this.nodes.indexOf(node));
    const run = later.slice(0, [...later, {}].findIndex((each) => each.status !== "removed"));
    return [...removed.filter((each) => eventAt(this.step, each.op).made.includes(node.op)).reverse(), ...run];
  }
}
