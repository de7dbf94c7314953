// Which part of the graph is in the pane. However it is moved, that part has a node in it.

const MARGIN = 28;
const LEGIBLE_SCALE = 0.8;
const BARELY_LEGIBLE_SCALE = 0.6;
const TEXT_SCALE = 0.3;
const LARGEST_SCALE = 4;
/** How many pixels of a node must show for it to count as in sight. */
const GLIMPSE = { width: 160, height: 50 };

const middle = ({ x, y, width, height }) => ({ x: x + width / 2, y: y + height / 2 });

function around(a, b) {
  const [x, y] = [Math.min(a.x, b.x), Math.min(a.y, b.y)];
  const [right, bottom] = [Math.max(a.x + a.width, b.x + b.width), Math.max(a.y + a.height, b.y + b.height)];
  return { x, y, width: right - x, height: bottom - y };
}

function overlaps(a, b) {
  return a.x <= b.x + b.width && b.x <= a.x + a.width && a.y <= b.y + b.height && b.y <= a.y + a.height;
}

class Camera {
  /** The point of the graph that is in the middle of the pane. */
  x = 0;
  y = 0;
  scale = 1;

  constructor(pane) {
    this.pane = pane;
  }

  get size() {
    return this.pane.getBoundingClientRect();
  }

  /** The part of the graph that is in the pane. */
  get sight() {
    const [width, height] = [this.size.width / this.scale, this.size.height / this.scale];
    return { x: this.x - width / 2, y: this.y - height / 2, width, height };
  }

  get fittingScale() {
    const { size, view } = this;
    const scale = Math.min((size.width - 2 * MARGIN) / view.width, (size.height - 2 * MARGIN) / view.height);
    // Below 1%, boxes are less than a pixel high, and there may be too many in sight.
    return clamp(scale, 0.01, 1);
  }

  get leastScale() {
    return Math.min(this.fittingScale, 0.5);
  }

  get whole() {
    return { x: this.view.width / 2, y: this.view.height / 2, scale: this.fittingScale };
  }

  isAt(place) {
    return Object.entries(place).every(([key, value]) => Math.abs(this[key] - value) < 1e-6);
  }

  moveTo(place) {
    Object.assign(this, place);
  }

  /** Starts at the first op, with as much of the graph as stays legible. */
  open() {
    const { view } = this;
    this.scale = Math.max(this.fittingScale, LEGIBLE_SCALE);
    const first = view.nodes.find((node) => node.users.length) ?? { x: 0, y: 0, width: 0 };
    this.x = view.width < this.sight.width ? view.width / 2 : middle(first).x;
    this.y = first.y + this.sight.height / 2 - MARGIN / this.scale;
  }

  /** `to` appears where `from` was. */
  swap(from, to) {
    this.x += middle(to).x - middle(from).x;
    this.y += to.y - from.y;
  }

  /** After a move in the direction (dx, dy) that left no node in sight, goes to the nearest, but not back. */
  settle(dx = 0, dy = 0) {
    this.y = clamp(this.y, 0, this.view.height);
    const { sight, scale } = this;
    const shift = (node, axis, length) => {
      const needed = Math.min(node[length], sight[length], GLIMPSE[length] / scale);
      return clamp(sight[axis], node[axis] + needed - sight[length], node[axis] + node[length] - needed) - sight[axis];
    };
    const all = this.view.nodes.map((node) => ({ node, x: shift(node, "x", "width"), y: shift(node, "y", "height") }));
    if (!all.length || all.some(({ x, y }) => !x && !y)) return;
    const isSideways = Math.abs(dx) > Math.abs(dy);
    const preferring = (shifts, test) => (shifts.some(test) ? shifts.filter(test) : shifts);
    const level = preferring(all, ({ y }) => !y);
    const ahead = preferring(level, ({ x, y }) => (isSideways ? x * dx : y * dy) > 0);
    const { node, x, y } = cheapest(ahead, ({ x, y }) => Math.abs(x) / 100 + Math.abs(y));
    this.moveTo({ x: x && !isSideways ? middle(node).x : this.x + x, y: this.y + y });
  }

  /** By pixels. */
  pan(dx, dy) {
    this.moveTo({ x: this.x + dx / this.scale, y: this.y + dy / this.scale });
    this.settle(dx, dy);
  }

  /** A point of the graph stays where it is. */
  zoom(factor, { x, y }) {
    const scale = clamp(this.scale * factor, this.leastScale, LARGEST_SCALE);
    const ratio = this.scale / scale;
    this.moveTo({ x: x + (this.x - x) * ratio, y: y + (this.y - y) * ratio, scale });
  }

  /** The point of the graph under a pointer. */
  under({ clientX, clientY }) {
    const { size, sight, scale } = this;
    return { x: sight.x + (clientX - size.x) / scale, y: sight.y + (clientY - size.y) / scale };
  }

  /** Brings `node` into sight, with as many of `others` as fit while they stay legible. Moves only if it must. */
  reveal(node, others = []) {
    const room = { width: this.size.width - MARGIN, height: this.size.height - MARGIN };
    const least = Math.min(this.scale, BARELY_LEGIBLE_SCALE);
    const fits = ({ width, height }) => width * least <= room.width && height * this.scale <= room.height;
    const area = others.reduce((area, other) => (fits(around(area, other)) ? around(area, other) : area), node);
    if (area !== node) this.scale = Math.min(this.scale, room.width / area.width);
    const { sight } = this;
    const both = around(area, sight);
    if (both.width > sight.width + 1 || both.height > sight.height + 1) this.moveTo(middle(area));
  }
}
