// The list of passes, the legend, and the facts about the selected op.

const MOST_NEIGHBOURS = 40;

function countBadges({ counts }, withWords) {
  const text = (status) => (withWords ? `${counts[status]} ${status}` : SIGNS[status] + counts[status]);
  const badge = (status) => html("span", { class: `count ${status}` }, text(status));
  return Object.keys(SIGNS).filter((status) => counts[status]).map(badge);
}

function stepNote(step) {
  if (step.error) return [html("span", { class: "count removed" }, "failed")];
  if (step === STEPS[0]) return [html("span", { class: "count" }, `${step.nodes.length} nodes`)];
  const badges = countBadges(step, false);
  return badges.length ? badges : [html("span", { class: "count" }, "IR only")];
}

/** Each run of passes that change nothing folds into one grey line. */
function listPasses(onChoose) {
  let idle = null;
  for (const step of DATA.steps) {
    if (STEPS.includes(step)) {
      const name = html("span", { class: "name" }, step.name);
      step.button = button({ title: step.summary }, () => onChoose(STEPS.indexOf(step)), name, ...stepNote(step));
      byId("passes").append(html("li", {}, step.button));
      idle = null;
    } else {
      idle ??= byId("passes").appendChild(html("li", {}, html("details", {}, html("summary")))).firstChild;
      idle.append(html("div", { title: step.summary }, step.name));
      const count = idle.childElementCount - 1;
      idle.firstChild.textContent = count > 1 ? `${count} passes change nothing` : "1 pass changes nothing";
    }
  }
}

/** The legend is there only if something runs elsewhere than on the host. */
function listTargets({ nodes }) {
  const colours = new Map(nodes.map(({ card }) => [card.target, card.colour]));
  byId("legend").replaceChildren(...[...colours].map(([target, colour]) => html("li", { class: colour }, target)));
  byId("legend").hidden = ![...colours.values()].some(Boolean);
}

function links(items, onChoose, label = (item) => item.title) {
  const all = [...new Set(items)];
  const link = (item) => button({ title: item.name }, () => onChoose(item), label(item));
  const some = all.slice(0, MOST_NEIGHBOURS).map(link);
  return all.length > some.length ? [...some, `and ${all.length - some.length} more`] : some;
}

const breakable = (name) => name.split(/(?=\/)/).flatMap((part) => [part, html("wbr")]);

function factsOf(item, trail, view, onChoose) {
  const { card } = item;
  const giver = view.byOp.get(trail.stops[view.step.index]?.giver);
  const kin = trail.kinIn(view).filter((each) => each === giver || (each.card && each.status !== "removed"));
  const facts = {
    name: breakable(item.name),
    "with it": links(kin, onChoose, (each) => each.title + (each === giver ? " (gives the value)" : "")),
    ...(!card && { "drawn in": links(item.node ? [item.node] : [], onChoose) }),
    ...(card && {
      place: [card.place],
      gives: [card.shapes.join("\n")],
      values: [item.values.join(", ")],
      details: [card.details.join(", ")],
      ...Object.fromEntries(Object.entries(card.facts).map(([term, text]) => [term, [text]])),
      loop: [card.flow.join("\n")],
      constants: [card.constants.join(", ")],
      from: links(item.inputs, onChoose),
      to: links(item.users, onChoose),
    }),
  };
  const entries = Object.entries(facts).filter(([, parts]) => parts[0]);
  return html("dl", {}, ...entries.flatMap(([term, parts]) => [html("dt", {}, term), html("dd", {}, ...parts)]));
}

function historyOf(entries, view, onStep) {
  const entry = ({ step, notes, remarks }) =>
    html(
      "li",
      { "aria-current": step === view.step ? "step" : "false" },
      STEPS.includes(step) ? button({}, () => onStep(STEPS.indexOf(step)), step.name) : html("strong", {}, step.name),
      ...notes.map((note) => html("p", {}, note)),
      ...remarks.map((remark) => html("p", { class: "remark" }, remark)),
    );
  const items = entries.length ? entries.map(entry) : [html("li", {}, "No pass touches this op.")];
  return html("ol", { id: "history", "aria-label": "History" }, ...items);
}

function inspect(trail, view, { onChoose, onStep }) {
  const panel = byId("inspector");
  const entries = trail?.entries() ?? [];
  const touching = entries.filter(({ notes }) => notes.length).map(({ step }) => step);
  for (const step of STEPS) step.button.classList.toggle("touches", touching.includes(step));
  panel.hidden = !trail;
  if (!trail) return panel.replaceChildren();
  const item = trail.itemIn(view);
  const parts = [];
  if (item) {
    const status = item.status === "same" ? "" : html("span", { class: `count ${item.status}` }, item.status);
    parts.push(html("h2", {}, item.title, status));
  }
  if (item?.op !== trail.op && !item?.isPort) {
    const { title, name } = OPS[trail.op];
    const absence = item && item.status !== "removed" ? "" : `, ${trail.absenceAt(view.step)}`;
    parts.push(html("p", { id: "following" }, `Following ${title} `, ...breakable(name), absence));
  }
  if (item) parts.push(factsOf(item, trail, view, onChoose));
  // An input or an output is only a part of its function's op.
  const hasHistory = !["input", "output"].includes(item?.title);
  if (hasHistory) parts.push(html("h3", {}, "history"), historyOf(entries, view, onStep));
  panel.replaceChildren(...parts);
  const list = byId("history");
  const latest = list?.children[entries.findLastIndex(({ step }) => step.index <= view.step.index)];
  if (latest) list.scrollTop = latest.offsetTop + latest.offsetHeight - list.clientHeight;
}
