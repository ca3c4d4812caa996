// The panel of the chosen node: the steps that can be taken there, and its rival splits.

import { byId, element, note, tr } from "../../drawing/assets/dom.js";
import { chartOf, nodeSummary } from "../../drawing/assets/panel.js";
import { button, latestOnly, memory } from "./requests.js";
import { SplitEditor } from "./split_editor.js";

const RIVALS_AT_FIRST = 12;

export class NodeTools {
  #node = null;
  #place = null; // of the rivals, which come later than the rest
  #load = latestOnly((isStale) => this.#loadRivals(isStale));

  constructor(workbench) {
    this.workbench = workbench;
  }

  /** Whether the tree is grown below a new split. At first it is, unless the work began from the root. */
  get #regrow() {
    return memory.get("regrow") ?? !this.workbench.state.plan?.from_root;
  }

  show(card, data) {
    this.#node = card.key;
    if (card.key < 0) return byId("node").replaceChildren(...nodeSummary(card));
    const onchange = ({ target }) => memory.set("regrow", target.checked);
    this.#place = element("div", { id: "study", ariaBusy: true }, note(tr("Working…")));
    byId("node").replaceChildren(
      ...nodeSummary(card),
      ...this.#steps(card, data.model.nodes),
      element("label", {}, element("input", { type: "checkbox", checked: this.#regrow, onchange }), tr("Grow on below a new split or merge")),
      element("h3", {}, tr("Splits, best first")),
      this.#place,
      note(data.guide.score),
    );
    // After the tree is drawn, and only for the card that a run of changes ends on.
    clearTimeout(this.timer);
    this.timer = setTimeout(this.#load, 30);
  }

  #steps({ key: node, isLeaf }, nodes) {
    const step = (text, name) => button(text, () => this.workbench.step(name, { node }, node));
    const own = isLeaf ? [step(tr("Grow one level"), "growlevel"), step(tr("Grow all of it"), "growall")] : [step(tr("Make it a leaf"), "cutnode"), step(tr("Grow it again"), "growall")];
    const lines = [element("div", { className: "actions" }, ...own)];
    const parent = nodes.findIndex(({ children }) => children.includes(node));
    if (parent < 0) return lines;
    const others = nodes[parent].children.filter((other) => other !== node);
    const options = others.map((other) => new Option(`[${other}] ${nodes[other].tests[0].text}`, other, false, Math.abs(other - node) === 1));
    const choice = element("select", { ariaLabel: tr("The node to merge with") }, ...options);
    const merge = () => {
      const pair = [node, Number(choice.value)];
      this.workbench.step("mergenodes", { nodes: pair, regrow: this.#regrow }, others.length > 1 ? Math.min(...pair) : parent);
    };
    return [...lines, element("div", { className: "actions" }, choice, button(tr("Merge with it"), merge))];
  }

  async #loadRivals(isStale) {
    const [node, place] = [this.#node, this.#place];
    if (node < 0) return;
    try {
      const { rivals, hasChoicesBelow } = await this.workbench.request("aboutnode", { node });
      if (isStale()) return;
      const lines = (some) => some.map((rival) => this.#line(node, rival));
      const [list, rest] = [element("ol", { id: "rivals" }, ...lines(rivals.slice(0, RIVALS_AT_FIRST))), rivals.slice(RIVALS_AT_FIRST)];
      const more = button(tr("Show {count} more", { count: rest.length }), () => {
        const added = lines(rest);
        list.append(...added);
        more.remove();
        added[0].querySelector("button")?.focus();
      });
      const warning = note(tr("A new split here replaces what you chose below it. Undo brings that back."));
      place.replaceChildren(hasChoicesBelow ? warning : "", list, rest.length ? more : "");
    } catch ({ message }) {
      place.replaceChildren(element("p", { className: "fault" }, message));
    }
    place.ariaBusy = false;
  }

  #line(node, { feature, name, split, score, note: remark, isOwn, rates, chart }) {
    const line = element("li", { className: isOwn ? "own" : "" });
    const onTake = (proposal) => this.workbench.step("takesplit", { node, split: proposal, regrow: this.#regrow }, node);
    const onTry = (proposal) => this.workbench.request("trysplit", { node, split: proposal });
    const { version } = this.workbench.state;
    const onDraft = (draft) => memory.set("draft", { ...draft, version, node });
    const toggle = (draft) => {
      const form = line.querySelector("form");
      form ? form.remove() : line.append(new SplitEditor(feature, { isOwn, draft, onDraft, onTry, onTake }).form);
      if (form) memory.set("draft", null);
      adjust.ariaExpanded = !form;
    };
    const take = isOwn ? note(tr("in use")) : button(tr("Take"), () => onTake({ feature }), { className: "take", ariaLabel: tr("Take {name}", { name }) });
    const adjust = button(tr("Adjust"), () => toggle(), { ariaLabel: tr("Adjust {name}", { name }), ariaExpanded: false });
    line.append(element("div", { className: "head" }, element("b", {}, name), score, ...(feature === null ? [] : [take, adjust])));
    for (const [className, text] of Object.entries({ split, rates, remark })) if (text) line.append(element("p", { className: `note ${className}` }, text));
    if (chart) line.append(chartOf(chart, 1.25));
    const draft = memory.get("draft");
    if (draft?.version === version && draft.node === node && draft.feature === feature) toggle(draft);
    return line;
  }
}
