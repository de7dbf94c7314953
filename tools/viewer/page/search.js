// Finding ops by what their boxes and their lines say, in this step or else in another.

/** So that "1x64", "1, 64" and "1×64" find the same shapes. */
const normalized = (text) => text.toLowerCase().replace(/\s*[,×]\s*/g, "x");

function cardText({ card, values }) {
  return card ? [card.title, card.name, card.place, ...card.details, ...card.constants, ...card.shapes, ...values] : [];
}

class Search {
  /** Items of the view, and `{ op }` for an op that it lacks. The best come first. */
  matches = [];
  /** Those of the IR that hold the text. */
  rows = new Set();

  constructor(view, query) {
    this.query = query = query.trim();
    this.words = query.split(/(?<![,×]\s*)\s+(?!\s*[,×])/).filter(Boolean);
    if (!query) return;
    const ownRows = Map.groupBy(view.rows, (row) => view.byOp.get(row.op));
    const texts = (item) => [...cardText(item), ...(ownRows.get(item) ?? []).map((row) => row.text)];
    const here = view.items.filter((item) => this.isIn(texts(item).join(" ")));
    const rank = (item) => 2 * !this.isExactly(item) + (item.status === "removed");
    here.sort((a, b) => rank(a) - rank(b));
    const named = this.named(view, here);
    this.matches = named ? [...new Set([named, ...here])] : here.length ? here : this.elsewhere();
    this.rows = new Set(here.flatMap((item) => ownRows.get(item) ?? []).filter((row) => this.isIn(row.text)));
  }

  /** A word such as %12 is the whole name of a value. */
  isIn(text) {
    const [whole, values] = [normalized(text), text.match(/%[\w$.]+/g) ?? []];
    const isValue = (word) => /^%[\w$.]+$/.test(word);
    return this.words.every((word) => (isValue(word) ? values.includes(word) : whole.includes(normalized(word))));
  }

  isExactly({ name, title, card, values, rows }) {
    const results = card ? values : (rows[0].text.match(/^\s*(%[^=(]*) = /)?.[1].split(", ") ?? []);
    return [name, title, ...results].includes(this.query);
  }

  /** For a whole name: what has come of the op that first had it, or else that op in its own step. */
  named(view, here) {
    const ops = [...OPS.keys()].filter((op) => OPS[op].name === this.query);
    if (!ops.length) return undefined;
    const step = stepThatAdded(ops[0]);
    const op = step.nodes.findLast(([, op]) => ops.includes(op))?.[1] ?? ops[0];
    const heir = new Trail(op).itemIn(view);
    const exact = here.filter((item) => item.name === this.query);
    return exact.find((item) => item === heir) ?? exact.find((item) => item.card || item.op === op) ?? { op };
  }

  /** Of the ops that had one name, the first stands for all. */
  elsewhere() {
    const found = [...OPS.keys()].filter((op) => this.isIn(`${OPS[op].title} ${OPS[op].name}`));
    return [...Map.groupBy(found, (op) => OPS[op].name || op).values()].map(([op]) => ({ op }));
  }
}
