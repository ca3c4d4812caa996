// The workbench: the page, with the buttons that change its tree. The server holds the work.

import { byId, element, note, tr } from "../../drawing/assets/dom.js";
import { Page } from "../../drawing/assets/page.js";
import { NodeTools } from "./node_tools.js";
import { request, button, memory, plainTable, tell } from "./requests.js";
import { Setup } from "./setup.js";

const [STALE, NOT_WRITTEN] = [409, 507];
const PAUSE = 250; // milliseconds without a step, after which the rest of a large tree is fetched

export class WorkbenchPage {
  state = {};
  page = null;
  #tools = new NodeTools(this);
  #isBusy = false;
  #completion = null; // its timer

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
      // A question about a node may also have been overtaken by this tab's own step, which will show its tree.
      const isOwnStep = version !== this.state.version || (name === "aboutnode" && this.#isBusy);
      if (error.status === STALE && !isOwnStep) this.#show(await this.request("showtree"));
      throw error;
    }
  }

  /** Take a step, and then go to the `node`. */
  step(name, fields, node) {
    return this.#alone(byId("notice"), async () => {
      clearTimeout(this.#completion);
      const { canvas, takesPreview } = this.page;
      try {
        this.#show(await this.request(name, { ...fields, least_rows: takesPreview ? canvas.leastRows : null }));
      } finally {
        if (!this.page.data.model) this.#completion = setTimeout(() => this.#complete(), PAUSE);
      }
      if (!canvas.scene.cards.has(node)) return;
      canvas.unfold(node);
      canvas.select(node, { focus: true }); // the button that was pressed has gone
    });
  }

  /** A step on a large tree is answered with a preview, so that it is seen at once. This fetches the rest. */
  async #complete() {
    try {
      const state = await this.request("showtree");
      if (state.version === this.state.version) this.page.complete(state.page);
      else if (!this.#isBusy && state.version > this.state.version) this.#show(state); // from another tab
    } catch ({ message }) {
      tell(byId("notice"), message, true);
    }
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
    if (this.page) return this.page.load(state.page);
    this.page = new Page(state.page, { showNode: (card, data) => this.#tools.show(card, data) });
    this.page.showTab("node");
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
      if (output) this.#showHistory(await this.request("savemodel").catch(withWayOut));
      else await this.#download("model.json");
      tell(byId("notice"), output ? tr("Saved the tree to {file}.", { file: output }) : tr("The model is among your downloads, as model.json."));
    });
  }

  async #download(name) {
    const fields = { name, table: byId("sql-table").value, dialect: byId("dialect").value };
    // The page has the script itself, so that the work outlives a terminal that was closed.
    const file = name === "replay.py" ? new Blob([this.state.script]) : await this.request("getfile", fields);
    const href = URL.createObjectURL(file);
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
