// The state of the page, and what keys and buttons do to it.

const PAN = 120;
const ZOOM = 1.25;
/** Browsers limit how often a page may write to its history. */
const SAVE_AFTER_MS = 120;

const graph = new GraphPane({ onSelect: (node) => choose(node, { moveGraph: false }), onPaint: cameraMoved });
const { camera } = graph;
const minimap = new Minimap(graph);
const listing = new ListingPane({
  onSelect: (row) => choose(view.byOp.get(row.op), { row }),
  onScroll: saveSoon,
});
const root = document.documentElement;
const field = byId("search");

let position = 0;
let withRemoved = true;
let view, trail, search, saving;

const selection = () => trail?.itemIn(view);

// Showing the state

/** `aim` gives the item that the panes go to, once there is a view. Without one, they stay where they are. */
function show(aim = selection) {
  view = new View(STEPS[position], withRemoved);
  search = new Search(view, field.value);
  describe();
  listTargets(view);
  listing.show(view.rows);
  graph.show(view, selection()?.node, () => {
    mark();
    const item = aim();
    if (item?.node) revealNode(item.node);
    const near = item ?? cheapest(view.nodes, (node) => Math.abs(node.y - camera.y));
    if (near) listing.reveal(rowOf(near), true);
  });
  listing.paint();
}

/** With what it replaced and what came along with it, as far as there is room. */
function revealNode(node) {
  const kin = node === graph.selected ? [...graph.marks.kin].filter((each) => each.card) : [];
  camera.reveal(node, [...view.removedWith(node), ...kin]);
}

/** Its own first line, or the first that changed if that one did not. */
function rowOf({ rows, status }) {
  return (status !== "same" && rows.find((row) => row.status !== "same")) || rows[0];
}

function describe() {
  const { step } = view;
  for (const each of STEPS) each.button.setAttribute("aria-current", each === step ? "step" : "false");
  step.button.scrollIntoView({ block: "nearest" });
  byId("pass").textContent = step.name;
  byId("summary").textContent = byId("summary").title = step.summary.replaceAll("`", "");
  byId("note").textContent = step.error || view.note;
  byId("note").className = step.error ? "removed" : "changed";
  byId("note").hidden = !byId("note").textContent;
  byId("counts").replaceChildren(...(step.error ? [] : countBadges(step, true)));
  byId("show-removed").textContent = withRemoved ? "Hide removed" : "Show removed";
}

/** Shows the selection and the matches in every pane. */
function mark() {
  const [item, kin] = [selection(), trail?.kinIn(view) ?? []];
  const rows = (items) => new Set(items.flatMap((each) => each?.rows ?? []));
  graph.selected = item?.node;
  graph.marks = { kin: new Set(kin.filter((each) => each !== item?.node)), match: new Set(search.matches) };
  listing.marks = { selected: rows([item]), kin: rows(kin), match: search.rows };
  inspect(trail, view, { onChoose: choose, onStep: goTo });
  byId("found").textContent = search.query && found();
}

function currentMatch() {
  return search.matches.findIndex((match) => (match.rows ? match === selection() : match.op === trail?.op));
}

function found() {
  const [{ matches }, index] = [search, currentMatch()];
  if (index < 0) return `${matches.length} found`;
  const isHere = matches[index].rows && matches[index].status !== "removed";
  const absence = isHere ? "" : trail.absenceAt(view.step, true) || trail.absenceAt(view.step);
  const count = `${index + 1} of ${matches.length}`;
  return !absence ? count : matches.length > 1 ? `${count}, ${absence}` : absence;
}

function cameraMoved() {
  minimap.paint();
  byId("zoom-reset").textContent = `${Math.round(camera.scale * 100)}%`;
  for (const [, , id, isPossible] of ACTIONS) if (isPossible) byId(id).disabled = !isPossible();
  saveSoon();
}

// The address has the step and the selection, and the browser's history has the rest.

function save(how = "replaceState") {
  clearTimeout(saving);
  const { x, y, scale } = camera;
  const look = { theme: root.dataset.theme, sizes: root.style.cssText, withRemoved, query: field.value };
  const chosen = trail ? [trail.op, trail.step.index, trail.port ?? []].flat() : [];
  const state = { place: { x, y, scale }, row: listing.topRow?.index, look };
  history[how](state, "", `#${[position, ...chosen].join("-")}`);
}

function saveSoon() {
  clearTimeout(saving);
  saving = setTimeout(save, SAVE_AFTER_MS);
}

/** The file may have been written again since, so nothing here is sure to exist. */
function restore() {
  const [number, op, step, port] = location.hash.slice(1).split("-").map(Number);
  const { place, row } = history.state ?? {};
  position = clamp(Math.trunc(number) || 0, 0, STEPS.length - 1);
  trail = OPS[op] ? new Trail(op, DATA.steps[step], port) : undefined;
  show(() => (place ? camera.moveTo(place) : (selection() ?? view.changes[0])));
  if (view.rows[row]) listing.scrollTo(view.rows[row], 0);
}

function restoreLook({ theme, sizes = "", query = "", ...rest }) {
  if (theme) root.dataset.theme = theme;
  root.style.cssText = sizes;
  field.value = query;
  withRemoved = rest.withRemoved ?? true;
}

// Actions

function goTo(index, aim = () => selection() ?? view.changes[0]) {
  const isNew = index !== position;
  save();
  position = index;
  show(aim);
  if (isNew) save("pushState");
}

/** Whoever picks a pass wants to see what it did: to the selected op, or else first. */
function choosePass(index) {
  const isTouched = () => trail?.stops[view.step.index]?.notes.length || selection()?.status !== "same";
  goTo(index, () => (isTouched() && selection()) || (view.changes[0] ?? selection()));
}

/** `match` is an item of the view, or `{ op }` for an op of another step. `row` is the one to keep in sight. */
function choose(match, { moveGraph = true, row } = {}) {
  trail = match && (match.rows ? Trail.of(match, view) : new Trail(match.op));
  mark();
  const item = selection();
  if (item?.node && moveGraph) {
    if (camera.scale <= TEXT_SCALE) camera.moveTo({ ...middle(item.node), scale: LEGIBLE_SCALE });
    revealNode(item.node);
  }
  row ??= item?.rows.find((each) => search.rows.has(each) && each.op === item.op);
  if (item) listing.reveal(row ?? rowOf(item));
  graph.paint();
  listing.paint();
}

/** Selects the one of `items` that comes after the selection, or before it, going round at the ends. */
function advance(items, direction) {
  const order = new Map(view.items.map((item, index) => [item, index * direction]));
  const inTurn = direction > 0 ? items : items.toReversed();
  const from = order.get(items.includes(selection()) ? selection() : graph.selected);
  const isAhead = (item) => (from === undefined ? graph.elements.has(item) : order.get(item) > from);
  if (items.length) choose(inTurn.find(isAhead) ?? inTurn[0]);
}

function nextMatch(direction) {
  const [{ matches }, index] = [search, currentMatch()];
  if (matches.length) choose(matches.at(index < 0 ? Math.min(direction, 0) : (index + direction) % matches.length));
}

function find() {
  search = new Search(view, field.value);
  choose(search.matches[0]);
}

function pan(dx, dy) {
  if (document.activeElement === listing.root) listing.root.scrollBy(dx, dy);
  else graph.pan(dx, dy);
}

function clear() {
  field.value = "";
  field.blur();
  find();
}

function toggleRemoved() {
  withRemoved = !withRemoved;
  show();
}

function toggleTheme() {
  const { dataset } = root;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
  minimap.paint();
  save();
}

const hasRemoved = ({ marks, counts }) => Boolean(marks?.includes("r") || counts?.removed);

/** What to do, its keys, the id of its button, and whether it would do anything now. */
const ACTIONS = [
  [() => goTo(position - 1), ["ArrowLeft"], "previous", () => position > 0],
  [() => goTo(position + 1), ["ArrowRight"], "next", () => position < STEPS.length - 1],
  [() => goTo(0), ["Home"]],
  [() => goTo(STEPS.length - 1), ["End"]],
  [() => advance(view.nodes, -1), ["ArrowUp"]],
  [() => advance(view.nodes, 1), ["ArrowDown"]],
  [() => advance(view.changes, 1), ["n"], "next-change", () => view.changes.length > 0],
  [() => advance(view.changes, -1), ["p"]],
  [toggleRemoved, ["r"], "show-removed", () => hasRemoved(view.step)],
  [() => pan(-PAN, 0), ["Shift ArrowLeft"]],
  [() => pan(PAN, 0), ["Shift ArrowRight"]],
  [() => pan(0, -PAN), ["Shift ArrowUp"]],
  [() => pan(0, PAN), ["Shift ArrowDown"]],
  [() => graph.zoom(ZOOM), ["+", "="], "zoom-in", () => !camera.isAt({ scale: LARGEST_SCALE })],
  [() => graph.zoom(1 / ZOOM), ["-"], "zoom-out", () => camera.scale > camera.leastScale],
  [() => graph.zoom(1 / camera.scale), ["0"], "zoom-reset", () => !camera.isAt({ scale: 1 })],
  [() => graph.fit(), ["f"], "zoom-fit", () => !camera.isAt(camera.whole)],
  [() => field.select(), ["/"]],
  [() => nextMatch(1), ["Enter"]],
  [() => nextMatch(-1), ["Shift Enter"]],
  [clear, ["Escape"]],
  [toggleTheme, ["t"], "theme"],
  [() => byId("keys").showModal(), ["?"], "help"],
];

for (const [action, , id] of ACTIONS) if (id) byId(id).addEventListener("click", () => action());

/** The field keeps a key that edits its text. Any other ends the typing, and the keys work again. */
function leavesField(key) {
  const isAtEnd = field.selectionStart === field.value.length;
  return ["Enter", "Shift Enter", "Escape", "ArrowUp", "ArrowDown"].includes(key) || (key === "ArrowRight" && isAtEnd);
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || byId("keys").open) return;
  const key = event.shiftKey && event.key.length > 1 ? `Shift ${event.key}` : event.key;
  if (event.target === field) {
    if (!leavesField(key)) return;
    field.blur();
    // Typing has selected the best match already, unless something else was chosen since.
    if (key === "Enter") return currentMatch() < 0 ? find() : undefined;
  } else if (key === "Enter" && event.target.closest("button, summary")) return;
  const [action, , , isPossible] = ACTIONS.find(([, keys]) => keys.includes(key)) ?? [];
  if (!action) return;
  event.preventDefault();
  if (isPossible?.() ?? true) action();
});

field.addEventListener("input", find);

// As shares of the window, which style.css limits, so that no size of it leaves a pane without room.
onDrag(byId("divider"), ({ x, y }) => {
  const isBeside = byId("divider").clientWidth < byId("divider").clientHeight;
  const [name, share] = isBeside ? ["--beside", x / innerWidth] : ["--below", y / innerHeight];
  root.style.setProperty(name, `${100 * (1 - share)}%`);
});

addEventListener("popstate", restore);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => minimap.paint());
listPasses(choosePass);
restoreLook(history.state?.look ?? {});
restore();

new ResizeObserver(() => (graph.paint(), listing.paint())).observe(graph.root);
addEventListener("resize", () => {
  if (graph.elements.has(graph.selected)) camera.reveal(graph.selected);
  if (selection()) listing.reveal(rowOf(selection()));
});
