// The graph, with pan and zoom. Only what is in sight has elements, so its size hardly matters.

const ROW_HEIGHT = 15;
const PADDING = 13;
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
  elements = new Map();
  selected = undefined;
  /** The nodes that have each of these classes. */
  marks = { kin: new Set(), match: new Set() };

  constructor({ onSelect, onPaint }) {
    this.root = byId("graph");
    this.camera = new Camera(this.root);
    this.onPaint = onPaint;
    this.listenToPointers(onSelect);
    this.root.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
  }

  get view() {
    return this.camera.view;
  }

  /** `selected` takes the place of the node that was. Then `aim` may move the camera, before anything is drawn. */
  show(view, selected, aim) {
    const { camera, view: old } = this;
    const oldSight = old && camera.sight;
    camera.view = view;
    const [from, to] = (old && this.steadyPair(old, selected)) ?? [];
    if (to) camera.swap(from, to);
    else camera.open();
    for (const element of this.elements.values()) element.remove();
    this.elements.clear();
    aim();
    this.paint();
    if (old && oldSight.width === camera.sight.width) this.animate(old, oldSight);
  }

  /** The selected node if it is in sight, or else the lasting one that is nearest the middle. */
  steadyPair(old, selected) {
    const { camera, view } = this;
    if (selected && this.selected && overlaps(this.selected, camera.sight)) return [this.selected, selected];
    const pairs = old.nodes.map((node) => [node, view.byId.get(node.id)]).filter(([, to]) => to);
    const centre = { x: camera.x, y: camera.sight.y < 0 ? 0 : camera.y };
    return cheapest(pairs, ([from]) => Math.hypot(middle(from).x - centre.x, middle(from).y - centre.y));
  }

  animate(old, oldSight) {
    if (matchMedia("(prefers-reduced-motion)").matches || byId("nodes").childElementCount > MOST_ANIMATED) return;
    const timing = { duration: 280, easing: "ease-in-out" };
    const { sight } = this.camera;
    const [dx, dy] = [sight.x - oldSight.x, sight.y - oldSight.y];
    for (const [item, element] of this.elements) {
      const was = old.byId.get(item.id);
      const wasInSight = was && overlaps(was, oldSight);
      const start = wasInSight ? { transform: `translate(${was.x + dx}px, ${was.y + dy}px)` } : { opacity: 0 };
      element.animate([{ ...start, offset: 0 }], timing);
    }
  }

  paint() {
    const { view, camera, selected } = this;
    camera.settle();
    const { sight, scale } = camera;
    byId("scene").setAttribute("transform", `scale(${scale}) translate(${-sight.x} ${-sight.y})`);
    this.root.classList.toggle("far", scale < TEXT_SCALE);
    this.fill("frames", view.frames, drawFrame, sight);
    this.fill("links", view.links, drawLink, sight);
    this.fill("nodes", view.nodes, drawNode, sight);
    for (const [item, { classList }] of this.elements) {
      classList.toggle("selected", Boolean(selected) && [item, item.source, item.target].includes(selected));
      for (const [name, nodes] of Object.entries(this.marks)) classList.toggle(name, nodes.has(item));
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

  pan(dx, dy) {
    this.camera.pan(dx, dy);
    this.paint();
  }

  /** Around a pointer, or else around the selected node, which comes into sight. */
  zoom(factor, pointer) {
    const { camera, selected } = this;
    camera.zoom(factor, pointer ? camera.under(pointer) : selected ? middle(selected) : camera);
    if (selected && !pointer) camera.reveal(selected);
    this.paint();
  }

  fit() {
    this.camera.moveTo(this.camera.whole);
    this.paint();
  }

  wheel(event) {
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
    if (event.ctrlKey || event.metaKey) this.zoom(Math.exp(-clamp(dy, -25, 25) / 100), event);
    else if (event.shiftKey) this.pan(dx + dy, 0);
    else this.pan(dx, dy);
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
      if (other) this.zoom(apart(event, other) / apart(last, other), other);
      else this.pan(last.x - event.x, last.y - event.y);
    });
    this.root.addEventListener("pointerup", (event) => {
      if (held.delete(event.pointerId) && travel < 5) onSelect(this.view.byId.get(Number(pressed?.dataset.id)));
    });
    this.root.addEventListener("pointercancel", (event) => held.delete(event.pointerId));
  }
}
