// The first screen: how the file was read, and the choices from which a tree is grown. They are a Plan, in first_tree.py.

import { byId, element, note, tr } from "../../drawing/assets/dom.js";
import { request, latestOnly, memory, plainTable, tell } from "./requests.js";

const PARTS = ["target", "weight", "exposure", "group"];
const NUMBERS = ["one_in", "max_depth", "max_leaf_nodes", "min_samples_leaf"];

export class Setup {
  #fields = byId("plan").elements;
  #features = null; // the columns that the server would use unasked, once it has a target
  #ticks = new Map(); // by column, where a person has ticked or cleared its box
  #recalled = {}; // the event and the algorithm, until the target's own are listed
  #isOnlyScreen = true;
  #study = latestOnly((isStale) => this.#studyTarget(isStale));

  /** `onStart` takes a plan, and the place for any complaint. It says whether it succeeded. */
  constructor(file, onStart) {
    this.file = file;
    byId("file-name").textContent = file.name;
    byId("holdout-choices").hidden = file.hasValidation;
    for (const part of PARTS) {
      const columns = file.columns.map(({ name, label }) => new Option(label, name));
      this.#fields[part].replaceChildren(new Option(part === "target" ? tr("Choose a column") : tr("None"), ""), ...columns);
    }
    this.boxes = file.columns.map(({ name }) => element("input", { type: "checkbox", onchange: ({ target }) => this.#ticks.set(name, target.checked) }));
    const lines = file.columns.map(({ label, cells }, j) => [element("label", {}, this.boxes[j], label), ...cells]);
    byId("file-columns").replaceChildren(plainTable([[tr("Column"), tr("Kind"), tr("Gaps"), tr("Distinct"), tr("Values")], ...lines]));
    byId("all-columns").onclick = () => this.#tick([]);
    byId("no-columns").onclick = () => this.#tick(file.columns.map(({ name }) => [name, false]));
    byId("plan").onchange = ({ target }) => this.#changed(target.name);
    byId("plan").onsubmit = async (event) => {
      event.preventDefault();
      if (await onStart({ ...this.#plan(), from_root: event.submitter?.name === "root" }, byId("setup-notice"))) this.#close();
    };
    byId("close-setup").onclick = () => byId("setup").close();
    byId("setup").onclose = () => (this.#isOnlyScreen ? byId("setup").showModal() : memory.set("plan", null));
  }

  /** With the choices that were being made before a reload, or else with those of the tree that is shown. */
  open(state) {
    const plan = memory.get("plan") ?? state.plan ?? this.file.choices;
    byId("close-setup").hidden = this.#isOnlyScreen = !state.page;
    for (const [name, value] of Object.entries(plan)) {
      const field = this.#fields[name];
      if (field) field[field.type === "checkbox" ? "checked" : "value"] = value ?? "";
    }
    this.#recalled = plan;
    this.#ticks = new Map([...(plan.ignore ?? []).map((name) => [name, false]), ...(plan.keep ?? []).map((name) => [name, true])]);
    byId("setup").showModal();
    this.#study();
  }

  #close() {
    this.#isOnlyScreen = false;
    memory.set("plan", null);
    byId("setup").close();
  }

  #tick(ticks) {
    this.#ticks = new Map(ticks);
    this.#changed();
  }

  #changed(name) {
    if (name === "target") this.#fields.task.value = "";
    if ([...PARTS, "task"].includes(name)) this.#study();
    this.#showChoices();
    memory.set("plan", this.#plan());
  }

  #plan() {
    const valueOf = (name) => (this.#fields[name].disabled ? null : this.#fields[name].value || null);
    const ticked = (isUsed) => [...this.#ticks].filter(([, own]) => own === isUsed).map(([name]) => name);
    return {
      ...Object.fromEntries([...PARTS, "task", "event"].map((name) => [name, valueOf(name)])),
      ...Object.fromEntries(NUMBERS.map((name) => [name, valueOf(name) && Number(valueOf(name))])),
      algorithm: valueOf("algorithm") ?? "cart",
      weight_kind: this.#fields.weight_kind.value,
      round_cuts: !this.#fields.round_cuts.disabled && this.#fields.round_cuts.checked,
      ignore: ticked(false),
      keep: ticked(true).filter((name) => this.#features && !this.#features.has(name)),
    };
  }

  async #studyTarget(isStale) {
    const { target, task, weight, exposure, group } = this.#plan();
    let facts = { remarks: this.file.remarks, warnings: [], classes: [], algorithms: [] };
    byId("plan").ariaBusy = true;
    tell(byId("setup-notice"), "");
    try {
      if (target) facts = await request("abouttarget", { plan: { target, task, weight, exposure, group } });
    } catch ({ message }) {
      tell(byId("setup-notice"), message, true);
    }
    if (isStale()) return;
    this.#features = facts.features ? new Set(facts.features) : null;
    byId("file-remarks").replaceChildren(...facts.remarks.map(note), ...facts.warnings.map((text) => element("p", { className: "fault" }, text)));
    this.#offer("event", facts.classes.length ? [["", facts.classes.length === 2 ? tr("The rarer class") : tr("None")], ...facts.classes] : []);
    this.#offer("algorithm", facts.algorithms);
    this.#recalled = {};
    this.#showChoices();
    byId("plan").ariaBusy = false;
  }

  #offer(name, options) {
    const field = this.#fields[name];
    const chosen = name in this.#recalled ? this.#recalled[name] : field.value;
    field.replaceChildren(...options.map(([value, label]) => new Option(label, value, false, value === chosen)));
    field.disabled = !options.length;
  }

  #showChoices() {
    const parts = new Set(PARTS.map((part) => this.#fields[part].value));
    this.file.columns.forEach(({ name }, j) => {
      const isUsed = this.#ticks.get(name) ?? this.#features?.has(name) ?? true;
      Object.assign(this.boxes[j], { disabled: parts.has(name), checked: isUsed && !parts.has(name) });
    });
    this.#fields.weight_kind.disabled = !this.#fields.weight.value;
    this.#fields.round_cuts.disabled = this.#fields.algorithm.value === "chaid";
  }
}
