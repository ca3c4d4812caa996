// The panel of the chosen node: the steps that can be taken there, and its competing splits.

import { byId, element, note, tr } from "../../drawing/assets/dom.js";
import { chartOf, nodeSummary } from "../../drawing/assets/panel.js";
import { button, latestOnly, memory } from "./requests.js";
import { SplitEditor } from "./split_editor.js";

const SHOWN_AT_FIRST = 12;

export class NodeTools {
  #node = null;
  #places = {}; // for what the server tells of the node, which comes later than the rest
  #timer = null;
  #load = latestOnly((isStale) => this.#loadStudy(isStale));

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
    const merging = element("div", { className: "actions merging", hidden: card.key === 0 });
    const study = element("div", { id: "study", ariaBusy: true }, note(tr("Working…")));
    this.#places = { merging, study };
    byId("node").replaceChildren(
      ...nodeSummary(card),
      element("div", { className: "actions" }, ...this.#steps(card)),
      merging,
      element("label", {}, element("input", { type: "checkbox", checked: this.#regrow, onchange }), tr("Grow on below a new split or merge")),
      element("h3", {}, tr("Splits, best first")),
      study,
      note(data.guide.score),
    );
    // After the tree is drawn, and only for the card that a run of changes ends on.
    clearTimeout(this.#timer);
    this.#timer = setTimeout(this.#load, 30);
  }

  #steps({ key: node, isLeaf }) {
    const step = (text, name) => button(text, () => this.workbench.step(name, { node }, node));
    if (isLeaf) return [step(tr("Grow one level"), "growlevel"), step(tr("Grow all of it"), "growall")];
    return [step(tr("Make it a leaf"), "cutnode"), step(tr("Grow it again"), "growall")];
  }

  /** Each of the `siblings` is its number and its test. */
  #mergeControls(node, parent, siblings) {
    const options = siblings.map(([other, test]) => new Option(`[${other}] ${test}`, other, false, Math.abs(other - node) === 1));
    const choice = element("select", { ariaLabel: tr("The node to merge with") }, ...options);
    const merge = () => {
      const nodes = [node, Number(choice.value)];
      this.workbench.step("mergenodes", { nodes, regrow: this.#regrow }, siblings.length > 1 ? Math.min(...nodes) : parent);
    };
    return [choice, button(tr("Merge with it"), merge)];
  }

  async #loadStudy(isStale) {
    const [node, { merging, study }] = [this.#node, this.#places];
    if (node < 0) return;
    try {
      const { competitors, hasChoicesBelow, parent, siblings } = await this.workbench.request("aboutnode", { node });
      if (isStale()) return;
      merging.replaceChildren(...this.#mergeControls(node, parent, siblings));
      const lines = (some) => some.map((competitor) => this.#line(node, competitor));
      const list = element("ol", { id: "competitors" }, ...lines(competitors.slice(0, SHOWN_AT_FIRST)));
      const rest = competitors.slice(SHOWN_AT_FIRST);
      const more = button(tr("Show {count} more", { count: rest.length }), () => {
        const added = lines(rest);
        list.append(...added);
        more.remove();
        added[0].querySelector("button")?.focus();
      });
      const warning = note(tr("A new split here replaces what you chose below it. Undo brings that back."));
      study.replaceChildren(hasChoicesBelow ? warning : "", list, rest.length ? more : "");
    } catch ({ message }) {
      study.replaceChildren(element("p", { className: "fault" }, message));
    }
    study.ariaBusy = false;
  }

  #line(node, { feature, name, split, score, note: remark, isOwn, rates, chart }) {
    const line = element("li", { className: isOwn ? "own" : "" });
    const onTake = (proposal) => this.workbench.step("takesplit", { node, split: proposal, regrow: this.#regrow }, node);
    const onTry = (proposal) => this.workbench.request("trysplit", { node, split: proposal });
    const { version } = this.workbench.state;
    const onDraft = (draft) => memory.set("draft", { ...draft, version, node });
    const toggle = (draft) => {
      const form = line.querySelector("form");
      adjust.ariaExpanded = !form;
      if (!form) return line.append(new SplitEditor(feature, { isOwn, draft, onDraft, onTry, onTake }).form);
      form.remove();
      memory.set("draft", null);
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
