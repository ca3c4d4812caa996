// The workbench: the page, with the buttons that change its tree. The server holds the work.

import { byId, element, note, tr } from "../../drawing/assets/dom.js";
import { Page } from "../../drawing/assets/page.js";
import { NodeTools } from "./node_tools.js";
import { request, button, memory, plainTable, tell } from "./requests.js";
import { Setup } from "./setup.js";

const [STALE, NOT_WRITTEN] = [409, 507];

export class WorkbenchPage {
  state = {};
  page = null;
  #tools = new NodeTools(this);
  #isBusy = false;

  constructor() {
    byId("key").after(byId("tools"));
    byId("stage").after(byId("progress"));
    byId("tab-leaves").after(byId("tab-history"));
    byId("leaves").after(byId("history"));
    this.#setUpButtons();
    this.#setUpLeaving();
    this.#open().catch(({ message }) => document.body.replaceChildren(element("dialog", { open: true }, message)));
  }

  /** Ask about the tree that is shown. If another tab has changed it, show the new one. */
  async request(name, fields = {}) {
    const { version } = this.state;
    try {
      return await request(name, { version, histograms: byId("look").value === "histograms", ...fields });
    } catch (error) {
      if (error.status === STALE && version === this.state.version && (name !== "aboutnode" || !this.#isBusy)) this.#show(await this.request("showtree"));
      throw error;
    }
  }

  /** Take a step, and then go to the `node`. */
  step(name, fields, node) {
    return this.#alone(byId("notice"), async () => {
      this.#show(await this.request(name, fields));
      const { canvas } = this.page;
      if (!canvas.scene.cards.has(node)) return;
      canvas.unfold(node);
      canvas.select(node, { focus: true }); // the button that was pressed has gone
    });
  }

  /** One piece of work at a time. It says whether it was done, and otherwise why not, in the `place`. */
  async #alone(place, work) {
    if (this.#isBusy) return false;
    document.body.classList.toggle("busy", (this.#isBusy = true));
    tell(place, tr("Working…"));
    try {
      await work();
      if (place !== byId("notice")) tell(place, "");
      return true;
    } catch ({ message }) {
      tell(place, message, true);
      return false;
    } finally {
      document.body.classList.toggle("busy", (this.#isBusy = false));
    }
  }

  async #open() {
    const [file, state] = await Promise.all([request("aboutfile"), request("showtree")]);
    this.file = file;
    this.setup = new Setup(file, (plan, place) => this.#alone(place, () => this.#start(plan)));
    byId("dialect").replaceChildren(...file.dialects.map((name) => new Option(name, name, false, name === "duckdb")));
    const view = memory.get("view");
    this.#show(state);
    if (this.page && view?.version === state.version) {
      this.page.showTab(view.tab);
      if (view.key) this.page.canvas.goTo(view.key);
    }
    if (!this.page || memory.get("plan")) this.setup.open(state);
  }

  async #start(plan) {
    memory.set("regrow", null);
    this.#show(await this.request("starttree", { plan }));
    this.page.canvas.select(0);
    this.page.canvas.reset();
    this.page.showTab("node");
  }

  #show(state) {
    this.state = state;
    if (!state.page) return;
    document.body.classList.add("has-tree");
    // The panels are filled first, since the canvas fits the tree to the room that they leave.
    byId("scores").replaceChildren(plainTable(state.scores));
    byId("holdout").textContent = state.holdout.join(" ");
    tell(byId("notice"), [state.steps[state.position].text, ...state.remarks].join(" "));
    this.#showHistory(state);
    if (this.page) this.page.load(state.page);
    else (this.page = new Page(state.page, { showNode: (card, data) => this.#tools.show(card, data) })).showTab("node");
    byId("look").querySelector("[value=histograms]").disabled = false; // they come on request
  }

  #showHistory(history) {
    const { steps, position, isUnsaved, holdout } = Object.assign(this.state, history);
    const hadFocus = byId("history").contains(document.activeElement);
    const lines = steps.map(({ text, figures }, i) => {
      const line = button(text, () => this.#goTo(i), { ariaCurrent: i === position ? "step" : null });
      line.append(element("small", {}, figures));
      return element("li", {}, line);
    });
    const legend = tr("Click a step to go back to it. Scores are on the training rows, and then on any held-out rows.");
    byId("history").replaceChildren(note(legend), element("ol", {}, ...lines), ...holdout.map(note));
    if (hadFocus) lines[position].firstChild.focus();
    // Not `disabled`, which would drop the focus.
    byId("undo").ariaDisabled = position === 0;
    byId("redo").ariaDisabled = position === steps.length - 1;
    byId("save").textContent = isUnsaved ? tr("Save") : tr("Saved");
    byId("save").classList.toggle("primary", isUnsaved);
  }

  #goTo(position) {
    if (position in this.state.steps) this.step("goto", { position });
  }

  #save() {
    const { output } = this.file;
    const withWayOut = ({ status, message }) => {
      throw new Error(status === NOT_WRITTEN ? `${message} ${tr("The tree is not saved, but Download… still gives the model.")}` : message);
    };
    return this.#alone(byId("notice"), async () => {
      output ? this.#showHistory(await this.request("savemodel").catch(withWayOut)) : await this.#download("model.json");
      tell(byId("notice"), output ? tr("Saved the tree to {file}.", { file: output }) : tr("The model is among your downloads, as model.json."));
    });
  }

  async #download(name) {
    const href = URL.createObjectURL(await this.request("getfile", { name, table: byId("sql-table").value, dialect: byId("dialect").value }));
    element("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    if (name === "model.json") this.#showHistory(await this.request("gotmodel"));
  }

  #setUpButtons() {
    const [undo, redo, save] = [() => this.#goTo(this.state.position - 1), () => this.#goTo(this.state.position + 1), () => this.#save()];
    for (const [id, onclick] of Object.entries({ undo, redo, save })) byId(id).onclick = onclick;
    byId("open-setup").onclick = () => this.setup.open(this.state);
    byId("open-downloads").onclick = () => byId("downloads").showModal();
    for (const each of document.querySelectorAll("[data-file]")) {
      each.onclick = () => this.#alone(byId("download-notice"), () => this.#download(each.textContent));
    }
    byId("look").addEventListener("change", async ({ target }) => {
      if (target.value === "histograms" && (await this.step("showtree", { histograms: true }))) this.page.canvas.setLook("histograms");
    });
    addEventListener("keydown", (event) => {
      const action = { z: event.shiftKey ? redo : undo, y: redo, s: save }[event.key?.toLowerCase()];
      const isTyping = action !== save && event.target.matches?.("input:not([type=checkbox], [type=range])");
      if (!action || !(event.ctrlKey || event.metaKey) || isTyping || document.querySelector("dialog[open]")) return;
      event.preventDefault();
      action();
    });
  }

  #setUpLeaving() {
    addEventListener("beforeunload", (event) => this.state.isUnsaved && event.preventDefault());
    addEventListener("pagehide", () => memory.set("view", { version: this.state.version, key: this.page?.canvas.selected, tab: document.body.dataset.tab }));
  }
}
