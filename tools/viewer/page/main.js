// The state of the page, and what keys and buttons do to it.

const PAN = 120;
const ZOOM = 1.25;

const graph = new GraphPane({ onSelect: (node) => select(node, { moveGraph: false }), onPaint: cameraMoved });
const minimap = new Minimap(graph);
const listing = new ListingPane({ onSelect: (node) => select(node, { moveListing: false }) });
let position = 0;
let withRemoved = true;

function cameraMoved() {
  minimap.paint();
  byId("zoom-reset").textContent = `${Math.round(graph.scale * 100)}%`;
}

function goTo(index) {
  position = clamp(index, 0, STEPS.length - 1);
  const step = STEPS[position];
  // A pass that failed shows the graph that it was given.
  const view = step.error ? new View(STEPS[position - 1], false) : new View(step, withRemoved);
  if (step.error) for (const item of [...view.nodes, ...view.links, ...view.rows]) item.status = "same";
  describe(step, view);
  listTargets(view);
  const selected = graph.selected && view.counterpart(graph.selected);
  graph.show(view);
  listing.show(view.rows);
  search();
  select(selected, { moveGraph: false });
  if (!selected) followGraph();
  history.replaceState(null, "", `#${position}`);
}

function describe(step, view) {
  for (const each of STEPS) each.button.setAttribute("aria-current", each === step ? "step" : "false");
  step.button.scrollIntoView({ block: "nearest" });
  byId("pass").textContent = step.name;
  byId("summary").textContent = byId("summary").title = step.summary.replaceAll("`", "");
  byId("note").textContent = step.error || view.note;
  byId("note").className = step.error ? "removed" : "changed";
  byId("note").hidden = !byId("note").textContent;
  byId("changes").hidden = !position || Boolean(step.error);
  byId("counts").replaceChildren(...(step.error ? [] : countBadges(step, true)));
  byId("show-removed").textContent = withRemoved ? "Hide removed" : "Show removed";
  byId("previous").disabled = position === 0;
  byId("next").disabled = position === STEPS.length - 1;
}

/** Scrolls the IR to the part of the graph that is in sight, unless it shows some of that already. */
function followGraph() {
  const rows = [...graph.elements.keys()].flatMap((item) => item.rows?.slice(0, 1) ?? []);
  if (rows.length && !rows.some((row) => listing.elements.has(row))) listing.reveal(rows[rows.length >> 1]);
}

function select(node, { moveGraph = true, moveListing = true } = {}) {
  graph.selected = node ?? null;
  listing.selected = new Set(node?.rows);
  inspect(node, select);
  if (node && moveGraph) graph.reveal(node);
  if (node?.rows.length && moveListing) listing.reveal(node.rows[0]);
  graph.paint();
  listing.paint();
  const matches = [...graph.matches];
  const number = matches.indexOf(node) + 1;
  const count = number ? `${number} of ${matches.length}` : `${matches.length} found`;
  byId("found").textContent = byId("search").value.trim() ? count : "";
}

/** Selects the one of `nodes` that comes after the selection, or before it, going round at the ends. */
function advance(nodes, direction) {
  const order = new Map(graph.view.nodes.map((node, index) => [node, index * direction]));
  const inTurn = direction > 0 ? nodes : nodes.toReversed();
  const isAhead = graph.selected
    ? (node) => order.get(node) > order.get(graph.selected)
    : (node) => graph.elements.has(node);
  select(inTurn.find(isAhead) ?? inTurn[0] ?? graph.selected);
}

function nextChange(direction) {
  const changes = graph.view.changes();
  if (changes.length) {
    advance(changes, direction);
    const row = graph.selected.rows.find((each) => each.status !== "same");
    return row && listing.reveal(row);
  }
  // The pass touched only what has no box, such as unused constants.
  const rows = listing.rows.filter((row) => row.status !== "same");
  const inTurn = direction > 0 ? rows : rows.toReversed();
  const [shown] = listing.elements.keys();
  const isAhead = (row) => !listing.elements.has(row) && (row.index - shown.index) * direction > 0;
  if (rows.length) listing.reveal(inTurn.find(isAhead) ?? inTurn[0]);
}

function pan(dx, dy) {
  if (document.activeElement === listing.root) listing.root.scrollBy(-dx, -dy);
  else graph.pan(dx, dy);
}

function search() {
  graph.matches = new Set(graph.view.search(byId("search").value));
}

function clear() {
  byId("search").value = "";
  byId("search").blur();
  search();
  select(null);
}

function toggleRemoved() {
  withRemoved = !withRemoved;
  goTo(position);
}

function toggleTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
  minimap.paint();
}

/** What to do, its keys, and the id of its button. */
const ACTIONS = [
  [() => goTo(position - 1), ["ArrowLeft"], "previous"],
  [() => goTo(position + 1), ["ArrowRight"], "next"],
  [() => goTo(0), ["Home"]],
  [() => goTo(Infinity), ["End"]],
  [() => advance(graph.view.nodes, -1), ["ArrowUp"]],
  [() => advance(graph.view.nodes, 1), ["ArrowDown"]],
  [() => nextChange(1), ["n"], "next-change"],
  [() => nextChange(-1), ["p"]],
  [toggleRemoved, ["r"], "show-removed"],
  [() => pan(PAN, 0), ["Shift ArrowLeft"]],
  [() => pan(-PAN, 0), ["Shift ArrowRight"]],
  [() => pan(0, PAN), ["Shift ArrowUp"]],
  [() => pan(0, -PAN), ["Shift ArrowDown"]],
  [() => graph.zoom(ZOOM), ["+", "="], "zoom-in"],
  [() => graph.zoom(1 / ZOOM), ["-"], "zoom-out"],
  [() => graph.zoom(1 / graph.scale), ["0"], "zoom-reset"],
  [() => graph.fit(), ["f"], "zoom-fit"],
  [() => byId("search").select(), ["/"]],
  [clear, ["Escape"]],
  [toggleTheme, ["t"], "theme"],
  [() => byId("keys").showModal(), ["?"], "help"],
];

for (const [action, , id] of ACTIONS) if (id) byId(id).addEventListener("click", action);

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || byId("keys").open) return;
  if (event.target === byId("search") && event.key !== "Escape") {
    if (event.key === "Enter") advance([...graph.matches], event.shiftKey ? -1 : 1);
    return;
  }
  const key = event.shiftKey && event.key.startsWith("Arrow") ? `Shift ${event.key}` : event.key;
  const [action] = ACTIONS.find(([, keys]) => keys.includes(key)) ?? [];
  if (!action) return;
  event.preventDefault();
  action();
});

byId("search").addEventListener("input", () => {
  search();
  if (graph.matches.size && !graph.matches.has(graph.selected)) advance([...graph.matches], 1);
  else select(graph.selected, { moveGraph: false });
});

onDrag(byId("divider"), ({ x }) => {
  document.body.style.setProperty("--listing", `${clamp(innerWidth - x, 0, innerWidth * 0.7)}px`);
});

const stepInAddress = () => goTo(Number.parseInt(location.hash.slice(1)) || 0);
addEventListener("hashchange", stepInAddress);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => minimap.paint());
listPasses(goTo);
stepInAddress();
