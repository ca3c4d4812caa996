// The page: the canvas, the panel and the buttons. `load` gives it another tree, and keeps the view.

import { TreeCanvas, ZOOM_STEP } from "./canvas.js";
import { byId, element, graphic, tr } from "./dom.js";
import { LeafList } from "./leaves.js";
import { setUpTabs, showAbout, showNode } from "./panel.js";
import { fillPaper } from "./paper.js";
import { RowForm } from "./row.js";

const BEYOND_PREVIEW = ["row", "leaves", "unfold-all", "print"]; // the parts that need all of the data

export class Page {
  #shownCard = null;

  /** The `data` is what page_data gives, in page_content.py. `showNode` fills the panel for a card. */
  constructor(data, options = { showNode }) {
    this.showNode = options.showNode;
    this.canvas = new TreeCanvas({ onSelect: (card) => this.#showCard(card), onPick: () => this.showTab("node") });
    this.rowForm = new RowForm(this.canvas);
    this.leafList = new LeafList((leaf) => this.canvas.goTo(leaf));
    this.showTab = setUpTabs((tab) => this.#tabShown(tab));
    this.showTab("about");
    this.load(data);
    this.#setUpButtons();
    this.#setUpTheme();
    this.#setUpPrinting();
  }

  /** A preview has no model, and is followed by `complete`. */
  load(data) {
    this.data = data;
    this.#showHeader();
    showAbout(data);
    this.canvas.load(data);
    for (const id of BEYOND_PREVIEW) Object.assign(byId(id), { inert: !data.model, ariaBusy: !data.model });
    if (!data.model) return;
    this.rowForm.load(data.model);
    this.leafList.load(data);
  }

  /** All of the tree whose preview is shown. The selected node's panel stays as it is. */
  complete(data) {
    this.#shownCard = data.cards.find(({ key }) => key === this.canvas.selected);
    this.load(data);
  }

  /** Whether a preview would hold all that is in sight. */
  get takesPreview() {
    return !this.canvas.isTracing && !BEYOND_PREVIEW.includes(document.body.dataset.tab);
  }

  #showHeader() {
    const { title, subtitle, guide, key, hasHistograms } = this.data;
    for (const [id, text] of Object.entries({ title, subtitle, "reading-line": guide.line })) byId(id).textContent = text;
    // Drawn, because printers leave backgrounds out.
    const swatch = (colour) => graphic("svg", { width: 11, height: 11 }, `<rect width="11" height="11" rx="2" fill="${colour}"/>`);
    byId("key").replaceChildren(...key.map(([colour, meaning]) => element("li", {}, swatch(colour), meaning)));
    byId("look").querySelector("[value=histograms]").disabled = !hasHistograms;
  }

  #showCard(card) {
    if (card === this.#shownCard) return;
    this.#shownCard = card;
    this.showNode(card, this.data);
    byId("node").scrollTo(0, 0);
  }

  #tabShown(tab) {
    if (tab === "leaves") this.leafList.show();
    if (tab === "node") byId("node").scrollTo(0, 0);
  }

  #setUpButtons() {
    const { canvas } = this;
    byId("zoom-in").onclick = () => canvas.zoom(ZOOM_STEP);
    byId("zoom-out").onclick = () => canvas.zoom(1 / ZOOM_STEP);
    byId("fit").onclick = () => canvas.fit();
    byId("unfold-all").onclick = () => canvas.show(this.data.cards.map(({ key }) => key));
    byId("reset").onclick = () => canvas.reset();
    byId("look").onchange = ({ target }) => canvas.setLook(target.value);
  }

  #setUpTheme() {
    const { classList } = document.documentElement;
    const setDark = (isDark) => (byId("theme").textContent = classList.toggle("dark", isDark) ? tr("Light") : tr("Dark"));
    const scheme = matchMedia("(prefers-color-scheme: dark)");
    scheme.onchange = () => setDark(scheme.matches);
    byId("theme").onclick = () => setDark(!classList.contains("dark"));
    setDark(scheme.matches);
  }

  #setUpPrinting() {
    const fill = () => fillPaper(this.data, this.canvas.scene.look, this.data.leafTable ? this.leafList.parts(0) : []);
    byId("print").onclick = () => print();
    addEventListener("beforeprint", fill);
    // Some ways of printing only change the medium.
    matchMedia("print").onchange = ({ matches }) => matches && fill();
  }
}
