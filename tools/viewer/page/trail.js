// One op through all the steps, as history.py recorded it.

function readEvent([notes, heir, made, giver, parts]) {
  return { notes: notes.map((note) => DATA.texts[note]), heir, made, giver, parts };
}

/** What `step` made of `op`. */
const eventAt = (step, op) => readEvent(step.events[op] ?? [[], op, [op], op, {}]);

/** The selection. It stays on its op while the steps change, so no step can lose it. */
class Trail {
  /** By the index of a step: the `op` that stands for ours, all its `kin`, its value's `giver`, and `notes`. */
  stops = [];

  /** `op` was chosen at `step`, which may be the one that removed it. `port` is the id of a node that is no op. */
  constructor(op, step = stepThatAdded(op), port = undefined) {
    Object.assign(this, { op, step, port });
    const start = stepThatAdded(op).index;
    this.goBack(start);
    this.goOn(start);
  }

  static of(item, view) {
    return new Trail(item.op, view.step, item.isPort ? item.id : undefined);
  }

  goBack(start) {
    let op = this.op;
    for (const step of DATA.steps.slice(0, start + 1).reverse()) {
      const origin = op >= step.firstNew ? step.origins[op] : op;
      if (origin === undefined) {
        this.stops[step.index] = { op, kin: [op], notes: step.index ? [`added ${OPS[op].title}`] : [] };
        return;
      }
      const event = eventAt(step, origin);
      // Of the ops that became this one, the first to go has seen all the rewrites.
      const others = origin === op ? [] : [...Object.values(event.parts), ...Object.values(step.events)].map(readEvent);
      const fullest = cheapest(others.filter(({ heir }) => heir === op), ({ notes }) => -notes.length);
      this.stops[step.index] = { op, kin: event.made, giver: event.giver, notes: (fullest ?? event).notes };
      op = origin;
    }
  }

  /** Where a fused op falls apart again, the trail goes on in the part that is of a kind that it once had. */
  goOn(start) {
    let [op, kin, giver] = [this.op, [this.op], this.op];
    const kinds = new Set(Object.values(this.stops).map((stop) => OPS[stop.op].title));
    for (const step of DATA.steps.slice(start + 1)) {
      const event = eventAt(step, op);
      const kind = [...kinds.add(OPS[op].title)].find((each) => Object.hasOwn(event.parts, each));
      const { heir, notes } = kind ? readEvent(event.parts[kind]) : event;
      kin = [...new Set(kin.flatMap((each) => eventAt(step, each).made))];
      giver = eventAt(step, giver ?? op).giver ?? event.giver;
      this.stops[step.index] = { op: (op = heir), kin, giver, notes };
      if (op === null) return;
    }
  }

  /** The item that stands for the op. At the step that removed it for good, that is the removed one. */
  itemIn(view) {
    if (this.port !== undefined) return view.byId.get(this.port) ?? this.opIn(view);
    return (view.step === this.step && view.byOp.get(this.op)) || this.opIn(view);
  }

  opIn({ step, byOp }) {
    return byOp.get(this.stops[step.index]?.op ?? this.stops[step.index - 1]?.op);
  }

  /** The other items that have to do with the op: what came of it, and what this step replaced. */
  kinIn(view) {
    const { index } = view.step;
    const ops = new Set([this.stops[index - 1]?.op, ...(this.stops[index]?.kin ?? [])]);
    const item = this.itemIn(view);
    return [...ops].map((op) => view.byOp.get(op)).filter((each) => each && each !== item);
  }

  /** Why the op itself, or else its name, is not there at `step`. */
  absenceAt(step, byName = false) {
    const added = stepThatAdded(this.op);
    if (step.index < added.index) return `added by ${added.name}`;
    const isGone = ({ op }) => (byName ? OPS[op]?.name !== OPS[this.op].name : op !== this.op);
    const index = this.stops.findIndex((stop, at) => at > added.index && at <= step.index && isGone(stop));
    return index < 0 ? "" : `removed by ${DATA.steps[index].name}`;
  }

  /** The steps that have something to say about the op. A pattern's reason to decline is given once. */
  entries() {
    const said = new Set();
    const entries = Object.entries(this.stops).map(([index, { op, notes }]) => {
      const step = DATA.steps[index];
      const remarks = (step.remarks[op] ?? []).filter((remark) => !said.has(remark) && said.add(remark));
      const isRedrawn = step.nodes?.some(([, own, , status]) => own === op && status === "changed");
      if (isRedrawn && !notes.length) notes = ["changed its operands, or the ops inside it"];
      return { step, notes, remarks: remarks.map((remark) => DATA.texts[remark]) };
    });
    return entries.filter(({ notes, remarks }) => notes.length || remarks.length);
  }
}
