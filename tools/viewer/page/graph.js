// The graph, with pan and zoom. Only what is in sight has elements, so its size hardly matters.

const ROW_HEIGHT = 15;
const PADDING = 13;
const MARGIN = 28;
const LEGIBLE_SCALE = 0.8;
const TEXT_SCALE = 0.3;
const MOST_ANIMATED = 150;

function drawNode(node) {
  const { card, status, width, height } = node;
  const row = ([role, text], index) => svg("text", { class: role, x: PADDING, y: 19 + ROW_HEIGHT * index }, text);
  const element = svg(
    "g",
    { class: `node ${card.family} ${card.colour} ${status}`, "data-id": node.id },
    svg("rect", { class: "box", width, height, rx: card.family === "port" ? 14 : 6 }),
    svg("rect", { class: "stripe", x: 4, y: 7, width: 3, height: height - 14, rx: 1.5 }),
    ...card.rows.map(row),
    svg("text", { class: "sign", x: width - 9, y: 19 }, SIGNS[status] ?? ""),
  );
  element.style.transform = `translate(${node.x}px, ${node.y}px)`;
  return element;
}

function drawLink({ points, kind, status }) {
  const [endX, endY, tipX, tipY] = points.slice(-4);
  const [sideX, sideY] = [(tipY - endY) * 0.45, (endX - tipX) * 0.45];
  return svg(
    "g",
    { class: `link ${kind} ${status}` },
    svg("path", { d: `M${points.slice(0, 2)}C${points.slice(2, -2)}` }),
    svg("polygon", { points: [tipX, tipY, endX + sideX, endY + sideY, endX - sideX, endY - sideY] }),
  );
}

function drawFrame({ title, x, y, width, height }) {
  const box = svg("rect", { x, y, width, height, rx: 10 });
  return svg("g", { class: "frame" }, box, svg("text", { x: x + 12, y: y + 19 }, title));
}

class GraphPane {
  /** A point of the graph is at `scale * point + offset` in the pane. */
  scale = 1;
  offset = { x: 0, y: 0 };
  elements = new Map();
  selected = null;
  matches = new Set();

  constructor({ onSelect, onPaint }) {
    this.root = byId("graph");
    this.onPaint = onPaint;
    this.listenToPointers(onSelect);
    this.root.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    new ResizeObserver(() => this.view && this.paint()).observe(this.root);
  }

  get size() {
    return this.root.getBoundingClientRect();
  }

  /** The part of the graph that is in the pane. */
  get sight() {
    const { scale, offset, size } = this;
    return { x: -offset.x / scale, y: -offset.y / scale, width: size.width / scale, height: size.height / scale };
  }

  show(view) {
    const [old, oldOffset] = [this.view, { ...this.offset }];
    this.view = view;
    if (old) this.keepSteady(old);
    else this.open();
    for (const element of this.elements.values()) element.remove();
    this.elements.clear();
    this.paint();
    if (old) this.animate(old, oldOffset);
  }

  /** Starts at the first op, with as much of the graph as stays legible. */
  open() {
    const { view, size } = this;
    this.scale = clamp(this.fittingScale(), LEGIBLE_SCALE, 1);
    const first = view.nodes.find((node) => node.users.length) ?? { x: 0, y: 0, width: 0 };
    const isNarrow = view.width * this.scale < size.width;
    const x = isNarrow ? view.width / 2 : first.x + first.width / 2;
    this.offset = { x: size.width / 2 - x * this.scale, y: MARGIN - first.y * this.scale };
  }

  /** The selected node, or else the one nearest the middle (or the top, if that is in sight), stays put. */
  keepSteady(old) {
    const { sight, view } = this;
    const middle = { x: sight.x + sight.width / 2, y: sight.y < 0 ? 0 : sight.y + sight.height / 2 };
    const distance = (node) => {
      if (node === this.selected && overlaps(node, sight)) return -1;
      // A node that the pass removed may lie far from where the graph goes on.
      const penalty = view.counterpart(node).status === "removed" ? sight.height / 2 : 0;
      return penalty + Math.hypot(node.x + node.width / 2 - middle.x, node.y + node.height / 2 - middle.y);
    };
    const lasting = old.nodes.filter((node) => view.counterpart(node));
    if (!lasting.length) return this.open();
    const from = lasting.reduce((best, node) => (distance(node) < distance(best) ? node : best));
    const to = view.counterpart(from);
    this.offset.x += (from.x + from.width / 2 - to.x - to.width / 2) * this.scale;
    this.offset.y += (from.y - to.y) * this.scale;
    const shifted = this.sight;
    if (!view.nodes.some((node) => overlaps(node, shifted))) this.centre(to.x + to.width / 2, to.y);
  }

  animate(old, oldOffset) {
    if (matchMedia("(prefers-reduced-motion)").matches || byId("nodes").childElementCount > MOST_ANIMATED) return;
    const timing = { duration: 280, easing: "ease-in-out" };
    const [dx, dy] = ["x", "y"].map((axis) => (oldOffset[axis] - this.offset[axis]) / this.scale);
    for (const [item, element] of this.elements) {
      const was = old.byId.get(item.id);
      const start = was ? { transform: `translate(${was.x + dx}px, ${was.y + dy}px)` } : { opacity: 0 };
      element.animate([{ ...start, offset: 0 }], timing);
    }
  }

  paint() {
    const { view, scale, offset, size, selected, matches } = this;
    // Some of the graph always stays in the pane.
    offset.x = clamp(offset.x, MARGIN - view.width * scale, size.width - MARGIN);
    offset.y = clamp(offset.y, MARGIN - view.height * scale, size.height - MARGIN);
    byId("scene").setAttribute("transform", `translate(${offset.x} ${offset.y}) scale(${scale})`);
    this.root.classList.toggle("far", scale < TEXT_SCALE);
    const { sight } = this;
    this.fill("frames", view.frames, drawFrame, sight);
    this.fill("links", view.links, drawLink, sight);
    this.fill("nodes", view.nodes, drawNode, sight);
    for (const [item, { classList }] of this.elements) {
      classList.toggle("selected", [item, item.source, item.target].includes(selected));
      classList.toggle("match", matches.has(item));
    }
    this.onPaint();
  }

  fill(layer, items, draw, sight) {
    for (const item of items) {
      const element = this.elements.get(item);
      if (overlaps(item, sight)) {
        if (!element) this.elements.set(item, byId(layer).appendChild(draw(item)));
      } else if (element) {
        element.remove();
        this.elements.delete(item);
      }
    }
  }

  centre(x, y) {
    const { size, scale } = this;
    this.offset = { x: size.width / 2 - x * scale, y: size.height / 2 - y * scale };
  }

  /** Brings `node` into sight, with as much of what it replaces as fits. Moves only if it must. */
  reveal(node) {
    const wasFar = this.scale <= TEXT_SCALE;
    if (wasFar) this.scale = LEGIBLE_SCALE;
    const { sight } = this;
    const fits = (area) => area.width < sight.width && area.height < sight.height;
    let area = node;
    for (const other of this.view.replacedBy(node)) if (fits(around(area, other))) area = around(area, other);
    const both = around(area, sight);
    const isInSight = both.width <= sight.width + 1 && both.height <= sight.height + 1;
    if (wasFar || !isInSight) this.centre(area.x + area.width / 2, area.y + area.height / 2);
  }

  pan(dx, dy) {
    this.offset.x += dx;
    this.offset.y += dy;
    this.paint();
  }

  /** Around a point of the pane. */
  zoom(factor, x = this.size.width / 2, y = this.size.height / 2) {
    const scale = clamp(this.scale * factor, this.leastScale(), 4);
    const ratio = scale / this.scale;
    this.scale = scale;
    this.pan((x - this.offset.x) * (1 - ratio), (y - this.offset.y) * (1 - ratio));
  }

  fittingScale() {
    const { size, view } = this;
    return Math.min((size.width - 2 * MARGIN) / view.width, (size.height - 2 * MARGIN) / view.height);
  }

  /** Below 1%, boxes are less than a pixel high, and there may be too many in sight. */
  leastScale() {
    return clamp(this.fittingScale(), 0.01, 0.5);
  }

  fit() {
    this.scale = clamp(this.fittingScale(), this.leastScale(), 1);
    this.centre(this.view.width / 2, this.view.height / 2);
    this.paint();
  }

  wheel(event) {
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
    if (event.ctrlKey || event.metaKey) {
      this.zoom(Math.exp(-clamp(dy, -25, 25) / 100), event.x - this.size.x, event.y - this.size.y);
    } else if (event.shiftKey) this.pan(-dx - dy, 0);
    else this.pan(-dx, -dy);
  }

  /** One pointer drags, two pinch, and one that hardly moves selects. */
  listenToPointers(onSelect) {
    const held = new Map();
    let pressed, travel;
    this.root.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      this.root.setPointerCapture(event.pointerId);
      travel = held.size ? Infinity : 0;
      pressed = event.target.closest(".node");
      held.set(event.pointerId, event);
    });
    this.root.addEventListener("pointermove", (event) => {
      const last = held.get(event.pointerId);
      if (!last) return;
      const other = [...held.values()].find((each) => each !== last);
      const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y) || 1;
      held.set(event.pointerId, event);
      travel += apart(event, last);
      if (other) this.zoom(apart(event, other) / apart(last, other), other.x - this.size.x, other.y - this.size.y);
      else this.pan(event.x - last.x, event.y - last.y);
    });
    this.root.addEventListener("pointerup", (event) => {
      if (held.delete(event.pointerId) && travel < 5) onSelect(this.view.byId.get(Number(pressed?.dataset.id)));
    });
    this.root.addEventListener("pointercancel", (event) => held.delete(event.pointerId));
  }
}

function around(a, b) {
  const [x, y] = [Math.min(a.x, b.x), Math.min(a.y, b.y)];
  const [right, bottom] = [Math.max(a.x + a.width, b.x + b.width), Math.max(a.y + a.height, b.y + b.height)];
  return { x, y, width: right - x, height: bottom - y };
}

function overlaps(a, b) {
  return a.x <= b.x + b.width && b.x <= a.x + a.width && a.y <= b.y + b.height && b.y <= a.y + a.height;
}
