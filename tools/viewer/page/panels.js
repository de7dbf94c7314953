// The list of passes, the legend, and the facts about the selected node.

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

function inspect(node, onChoose) {
  const panel = byId("inspector");
  panel.hidden = !node;
  if (!node) return;
  const { card, status } = node;
  const neighbours = (nodes) => {
    const all = [...new Set(nodes)];
    const links = all.slice(0, MOST_NEIGHBOURS).map((other) => {
      return button({ title: other.card.name }, () => onChoose(other), other.card.title);
    });
    return all.length > links.length ? [...links, `and ${all.length - links.length} more`] : links;
  };
  const facts = {
    name: card.name.split(/(?=\/)/).flatMap((part) => [part, html("wbr")]),
    place: [card.place],
    gives: [card.shapes.join("\n")],
    values: [node.values.join(", ")],
    details: [card.details.join(", ")],
    constants: [card.constants.join(", ")],
    from: neighbours(node.inputs),
    to: neighbours(node.users),
  };
  const entries = Object.entries(facts).filter(([, parts]) => parts[0]);
  panel.replaceChildren(
    html("h2", {}, card.title, status === "same" ? "" : html("span", { class: `count ${status}` }, status)),
    html("dl", {}, ...entries.flatMap(([term, parts]) => [html("dt", {}, term), html("dd", {}, ...parts)])),
  );
}
