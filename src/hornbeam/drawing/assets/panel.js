// The side panel: its tabs, the guide to the tree, and the selected node.

import { byId, element, graphic, list, note, titled, tr } from "./dom.js";
import { tableOf } from "./tables.js";

/** Returns a function that shows a panel, given its id. */
export function setUpTabs(onChange) {
  const tabs = [...document.querySelectorAll("[role=tab]")];
  const panelOf = (tab) => tab.getAttribute("aria-controls");
  const choose = (id) => {
    for (const tab of tabs) {
      Object.assign(tab, { ariaSelected: panelOf(tab) === id, tabIndex: panelOf(tab) === id ? 0 : -1 });
      byId(panelOf(tab)).hidden = panelOf(tab) !== id;
    }
    document.body.dataset.tab = id;
    onChange(id);
  };
  tabs.forEach((tab, i) => {
    tab.onclick = () => choose(panelOf(tab));
    tab.onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!step) return;
      event.preventDefault();
      const next = tabs.at((i + step) % tabs.length);
      next.focus();
      next.click();
    };
  });
  // On a phone the guide leaves the screen to the tree, until it is asked for.
  for (const id of ["about", "tab-about"]) byId(id).addEventListener("click", () => document.body.classList.add("reading"));
  return choose;
}

/** What goes with the tree, on the screen and on paper. */
export function remarks({ guide, edits, notes }) {
  return [
    ...titled(tr("How to read it"), list("ul", guide.tips)),
    ...titled(tr("Changes made by hand"), list("ol", edits)),
    ...titled(tr("Notes"), ...notes.map(note)),
  ];
}

export function showAbout(data) {
  const controls = [
    tr("Click a card for its rule and why it splits. Drag to move the tree, and scroll or pinch to zoom."),
    tr("Keys: the arrows go from card to card, Enter folds, + and − zoom, 0 shows all, and Shift with an arrow moves the tree."),
  ];
  byId("about").replaceChildren(element("p", {}, data.guide.purpose), ...remarks(data), ...titled(tr("Getting around"), ...controls.map(note)));
}

/** A card's name, figures and rule. */
export function nodeSummary(card) {
  const { key, heading, lines, rule, isLeaf, isChosen } = card;
  const title = isLeaf ? tr("Leaf {key}: {heading}", card) : tr("Node {key}: {heading}", card);
  const parts = [element("h2", {}, key < 0 ? heading : title), ...lines.map((line) => element("p", {}, line))];
  if (key === 0) parts.push(note(tr("Every row starts here.")));
  else parts.push(...titled(tr("Which rows come here"), element("p", { className: "rule" }, rule)));
  if (isChosen && !card.splits) parts.push(element("p", {}, isLeaf ? tr("A person made this a leaf.") : tr("A person chose this split.")));
  return parts;
}

export function showNode(card, data) {
  const { key, isLeaf, children } = card;
  const parts = nodeSummary(card);
  if (card.looks.histograms) parts.push(...titled(tr("Its rows, by their answers"), chartOf(card.looks.histograms.face)));
  if (card.splits) parts.push(...titled(tr("Why this split"), ...competitorsOf(card.splits, data.guide)));
  else if (!isLeaf && key >= 0) {
    parts.push(note(data.hasRows ? tr("Only the larger nodes list their other splits.") : tr("Draw the tree with its rows to see why each split won.")));
  }
  if (!isLeaf && !children.length) parts.push(note(tr("The page has no room for the cards below this one.")));
  byId("node").replaceChildren(...parts);
}

/** The chart in some `markup`, by itself. */
export function chartOf(markup, scale = 1.6) {
  const chart = graphic("g", {}, markup).querySelector(".chart");
  const [viewBox, label] = [chart.dataset.box, tr("Its rows, by their answers")];
  return graphic("svg", { class: "hornbeam", role: "img", "aria-label": label, viewBox, width: scale * viewBox.split(" ")[2] }, chart.innerHTML);
}

function competitorsOf({ columns, verdict, leftOut }, guide) {
  const table = tableOf(columns, [...columns[0].cells.keys()], {}, (line, row) => line.classList.toggle("own", row === 0));
  const { classList } = byId("node");
  const onchange = ({ target }) => classList.toggle("in-full", target.checked);
  const inFull = element("input", { type: "checkbox", checked: classList.contains("in-full"), onchange });
  const notes = [guide.score];
  if (columns.some(({ name }) => name === "charge")) {
    notes.push(tr("A feature with many possible cuts or categories gains something by luck alone. The charge allows for that, and the score has already paid it."));
  }
  const lastNotes = [...(leftOut ? [tr("Features with lower scores that are left out: {leftOut}.", { leftOut })] : []), guide.withheld];
  const choice = element("label", { className: "note" }, inFull, tr("Show the figures behind the scores"));
  return [element("p", { className: "verdict" }, verdict), ...notes.map(note), choice, table, ...lastNotes.map(note)];
}
