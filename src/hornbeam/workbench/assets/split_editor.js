// Moving a split's cuts, or regrouping its categories. The server says what each change would do.

import { element, note, tr } from "../../drawing/assets/dom.js";
import { chartOf } from "../../drawing/assets/panel.js";
import { button, latestOnly, plainTable, tell } from "./requests.js";

export class SplitEditor {
  #chart = element("div");
  #controls = element("div");
  #branches = element("div", { className: "branches" });
  #fault = element("p", { role: "status" });
  #first = null; // the trial of the split as it was offered
  #isChanged = false;
  #mostBranches = 0; // so far. The form is brought into sight whenever it grows
  #try = latestOnly((isStale) => this.#showTrial(isStale));

  /**
   * `onTry` and `onTake` each take a Proposal, as node_study.py has it. `isOwn` says that the node has this split.
   * `onDraft` hears of the cuts and groups as they change, and a `draft` is what it heard before a reload.
   */
  constructor(feature, { isOwn, draft, onDraft, onTry, onTake }) {
    Object.assign(this, { feature, isOwn, draft, onDraft, onTry });
    const take = element("p", { className: "taking" }, element("button", { className: "primary" }, tr("Split this way")));
    const onsubmit = (event) => {
      event.preventDefault();
      onTake(this.#proposal());
    };
    this.form = element("form", { autocomplete: "off", onsubmit }, this.#chart, this.#controls, take, this.#fault, this.#branches);
    this.#try();
  }

  #proposal() {
    const { feature, cuts, groups, gaps } = this;
    if (!this.#isChanged) return { feature };
    return cuts ? { feature, gaps, cuts: cuts.map(([value, text]) => value ?? text) } : { feature, gaps, groups };
  }

  #change(parts = {}) {
    Object.assign(this, parts);
    const { feature, cuts, groups, gaps } = this;
    this.#isChanged = true;
    this.onDraft({ feature, cuts, groups, gaps });
    this.#try();
  }

  async #showTrial(isStale) {
    this.form.ariaBusy = true;
    try {
      const trial = await this.onTry(this.#proposal());
      if (!this.#first) this.#begin(trial);
      const headings = [tr("Branch"), tr("Rows"), trial.figure, tr("Held-out rows"), trial.figure];
      this.#chart.replaceChildren(chartOf(trial.chart));
      this.#branches.replaceChildren(plainTable([headings.slice(0, trial.branches[0].length), ...trial.branches]));
      tell(this.#fault, "");
      if (trial.branches.length > this.#mostBranches) this.form.parentElement?.scrollIntoView({ block: "nearest" });
      this.#mostBranches = Math.max(this.#mostBranches, trial.branches.length);
    } catch ({ message }) {
      this.#branches.replaceChildren();
      tell(this.#fault, message, true);
    }
    this.form.ariaBusy = isStale();
  }

  #begin(trial) {
    this.#first = trial;
    this.#isChanged = this.isOwn; // or else taking it as it stands would take the feature's best
    ({ cuts: this.cuts, groups: this.groups, gaps: this.gaps } = this.draft ?? trial);
    if (this.draft) this.#change();
    if (this.cuts) this.#showCuts();
    else this.#showGroups();
    this.form.querySelector("input")?.focus({ preventScroll: true });
  }

  #showCuts() {
    const { stops, hasGaps } = this.#first;
    const onchange = ({ target }) => this.#change({ gaps: target.checked ? 1 : null });
    const apart = element("label", {}, element("input", { type: "checkbox", checked: !!this.gaps, onchange }), tr("Give gaps their own branch"));
    const add = button(tr("Add a cut"), () => this.#addCut(), { hidden: !stops.length });
    this.#controls.replaceChildren(...this.cuts.map((_, i) => this.#cutLine(i)), element("div", { className: "actions" }, add, hasGaps ? apart : ""));
  }

  /** A cut is its value and its text. One that was typed has only its text, which the server reads. */
  #cutLine(i) {
    const [{ stops }, [value, text], number] = [this.#first, this.cuts[i], i + 1];
    const field = element("input", { type: "text", value: text, required: true, ariaLabel: tr("Cut {number}", { number }) });
    const slider = element("input", { type: "range", max: stops.length - 1, hidden: stops.length < 2, ariaLabel: tr("Move cut {number}", { number }) });
    const follow = (cut, ariaValueText) => Object.assign(slider, { ariaValueText }, Number.isFinite(cut) && { value: this.#stopAt(cut) });
    follow(value ?? Number(text), text);
    field.oninput = () => {
      follow(Number(field.value), field.value);
      this.#change({ cuts: this.cuts.with(i, [null, field.value]) });
    };
    slider.oninput = () => {
      field.value = slider.ariaValueText = stops[slider.value][1];
      this.#change({ cuts: this.cuts.with(i, stops[slider.value]) });
    };
    const remove = button("×", () => this.#setCuts(this.cuts.toSpliced(i, 1), Math.max(i - 1, 0)), { ariaLabel: tr("Remove cut {number}", { number }), hidden: this.cuts.length < 2 });
    return element("div", { className: "cut-line" }, "≤", field, slider, remove);
  }

  #stopAt(value) {
    return Math.max(this.#first.stops.findLastIndex(([stop]) => stop <= value), 0);
  }

  /** In the middle of the longest stretch of the slider that has none. */
  #addCut() {
    const { stops } = this.#first;
    const taken = this.cuts.map(([value, text]) => this.#stopAt(value ?? Number(text)));
    const ends = [-1, ...taken, stops.length].sort((a, b) => a - b);
    const [low, high] = ends.slice(1).map((end, i) => [ends[i], end]).reduce((a, b) => (b[1] - b[0] > a[1] - a[0] ? b : a));
    const middle = Math.max((low + high) >> 1, 0);
    const i = taken.filter((stop) => stop <= middle).length;
    this.#setCuts(this.cuts.toSpliced(i, 0, stops[middle]), i);
  }

  #setCuts(cuts, focused) {
    this.#change({ cuts });
    this.#showCuts();
    this.form.querySelectorAll("[type=text]")[focused].focus();
  }

  #showGroups() {
    const { lines, figure, hasGaps } = this.#first;
    const field = (name, value, partsWith, required) => {
      const oninput = ({ target }) => target.validity.valid && this.#change(partsWith(target.value ? Number(target.value) : null));
      return element("input", { type: "number", min: 1, max: 1e6, value: value ?? "", required, oninput, ariaLabel: tr("Group of {name}", { name }) });
    };
    const table = lines.map((cells, i) => [...cells, field(cells[0], this.groups[i], (group) => ({ groups: this.groups.with(i, group) }), true)]);
    if (hasGaps) table.push([tr("(gaps)"), "", "", field(tr("(gaps)"), this.gaps, (gaps) => ({ gaps }), false)]);
    this.#controls.replaceChildren(
      note(tr("Categories with the same number share a branch.")),
      element("div", { className: "lines" }, plainTable([[tr("Category"), tr("Rows"), figure, tr("Group")], ...table])),
    );
  }
}
