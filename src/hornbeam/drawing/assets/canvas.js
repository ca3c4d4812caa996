// The tree on the canvas: which cards are open, selected and on a row's path, and the clicks and keys that change that.

import { byId, graphic } from "./dom.js";
import { READABLE_SCALE, Scene } from "./scene.js";
import { Viewport } from "./viewport.js";

export const ZOOM_STEP = 1.25;
const PAN_STEP = 80;
const LEAST_WIDTH_FOR_CARDS = 560;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** What a card is known by from one tree to the next, since an edit numbers the nodes afresh. */
const identity = ({ key, rule }) => `${key < 0}:${rule}`;

export class TreeCanvas {
  scene = null;
  selected = null;
  #chosenLook = null; // until a person chooses one, it is whichever suits the room
  #isUntouched = true; // so far, what is open follows the size of the canvas
  #open = new Set();
  #openedForRow = [];
  #taken = new Set();
  #elements = new Map();

  /** `onSelect` hears of every change of the selected card, and `onPick` of those made by a click or a key. */
  constructor({ onSelect, onPick }) {
    Object.assign(this, { onSelect, onPick });
    this.view = new Viewport(byId("canvas"), byId("world"), () => (this.#isUntouched = false));
    byId("cards").addEventListener("click", (event) => this.#click(event));
    addEventListener("keydown", (event) => this.#press(event));
    new ResizeObserver(() => this.#resized()).observe(byId("canvas").parentElement);
  }

  /** Show a tree. Cards that the last one had too stay open, selected and in their place. */
  load(data) {
    const old = this.scene;
    this.#use(new Scene(data, old?.look ?? "cards"));
    byId("canvas").setAttribute("class", `hornbeam ${data.style}`);
    const keyOf = new Map(data.cards.map((card) => [identity(card), card.key]));
    const successor = (key) => keyOf.get(identity(old.cards.get(key)));
    const successors = (keys) => [...keys].map(successor).filter((key) => key !== undefined);
    const anchor = old ? [this.selected, ...old.ancestors(this.selected)].find((key) => successor(key) !== undefined) : undefined;
    [this.selected, this.#taken] = [anchor === undefined ? this.scene.root : successor(anchor), new Set()];
    if (anchor === undefined || this.#isUntouched) return this.reset();
    const wereInner = new Set([...old.cards.keys()].filter((key) => old.childrenOf(key).length).map(successor));
    const fresh = data.open.filter((key) => !wereInner.has(key));
    this.#open = new Set([...successors(this.#open), ...fresh, ...this.scene.ancestors(this.selected)]);
    this.#openedForRow = successors(this.#openedForRow);
    this.#redraw(this.view.layout.places.get(anchor));
    this.select(this.selected, { reveal: false });
  }

  /** The rows of the lightest card that is selected or open. */
  get leastRows() {
    const keys = [this.selected, ...[...this.#open].filter((key) => this.scene.childrenOf(key).length)];
    return Math.min(...keys.map((key) => this.scene.cards.get(key).rows));
  }

  get isTracing() {
    return this.#taken.size > 0;
  }

  /** As many levels as can be read whole. */
  reset() {
    const { room } = this.view;
    const { data, root } = this.scene;
    const hasRoom = room.width >= LEAST_WIDTH_FOR_CARDS && new Scene(data, "cards").fits(new Set([root]), room);
    this.#use(new Scene(data, this.#chosenLook ?? (hasRoom ? "cards" : "outline")));
    const allowed = new Set(data.open);
    this.show(this.scene.unfoldWithin(room, {}, (key) => allowed.has(key)));
    this.#isUntouched = !this.isTracing && this.selected === root;
  }

  /** Start again with these cards open, and any row's path, at a size that can be read. */
  show(open) {
    this.#isUntouched = false;
    this.#open = new Set(open);
    this.#unfoldPath();
    this.#draw();
    this.view.fit(READABLE_SCALE);
    const seen = [this.selected, ...this.scene.ancestors(this.selected)].find((key) => this.view.layout.places.has(key));
    this.select(seen, { reveal: false });
    this.view.centre(seen);
    this.view.pan(0, this.view.scale <= this.view.wholeScale ? -Infinity : 0);
  }

  setLook(look) {
    this.#chosenLook = look;
    if (this.#isUntouched) return this.reset();
    this.#use(new Scene(this.scene.data, look));
    this.show(this.#open);
  }

  zoom(factor) {
    this.#isUntouched = false;
    this.view.zoomOn(this.selected, factor);
  }

  fit() {
    this.#isUntouched = false;
    this.view.fit();
  }

  select(key, { focus = false, reveal = true } = {}) {
    if (!this.view.layout.places.has(key)) {
      for (const above of this.scene.ancestors(key)) this.#open.add(above);
      this.#redraw();
    }
    for (const [own, isSelected] of [[this.selected, false], [key, true]]) {
      Object.assign(this.#elementOf(own), { ariaSelected: isSelected, tabIndex: isSelected ? 0 : -1 });
    }
    this.selected = key;
    if (reveal) this.view.reveal(key);
    if (focus) this.#elementOf(key).focus({ preventScroll: true });
    this.onSelect(this.scene.cards.get(key));
  }

  /** Select a card, and put it in the middle at a size that can be read. */
  goTo(key) {
    this.#isUntouched = false;
    this.view.scale = Math.max(this.view.scale, READABLE_SCALE);
    this.select(key);
    this.view.zoomOn(key, 1);
    this.view.centre(key);
  }

  /** Select a card, and show its children. */
  unfold(key) {
    this.#isUntouched = false;
    this.select(key);
    if (!this.scene.childrenOf(key).length) return;
    this.#open.add(key);
    this.#redraw();
    this.#revealFamily(key);
  }

  /** Mark and unfold the cards that a row reaches, and go to `end`. With no nodes, mark nothing. */
  trace(nodes, end) {
    document.body.classList.toggle("tracing", nodes.length > 0);
    if (!nodes.length && !this.isTracing) return;
    this.#taken = new Set(nodes);
    // Their bundles too, which are no nodes.
    for (const key of nodes) if (key !== this.scene.root) this.#taken.add(this.scene.parents.get(key));
    if (end === undefined) return this.#redraw();
    // What the last row unfolded folds again, or each key typed would leave another path open.
    for (const key of this.#openedForRow) this.#open.delete(key);
    this.#unfoldPath();
    this.#draw();
    this.view.scale = Math.min(this.view.scale, this.view.wholeScale);
    this.goTo(end);
  }

  #unfoldPath() {
    this.#openedForRow = [...this.#taken].filter((key) => !this.#open.has(key));
    for (const key of this.#openedForRow) this.#open.add(key);
  }

  #use(scene) {
    if (scene.data === this.scene?.data && scene.look === this.scene.look) return;
    this.scene = scene;
    this.#elements.clear();
    byId("look").value = scene.look;
    this.view.wheelScrolls = scene.isOutline;
  }

  #resized() {
    if (!byId("canvas").getBoundingClientRect().width) return; // hidden for printing
    if (this.#isUntouched) this.reset();
    else this.view.zoomOn(this.selected, 1);
  }

  #toggle(key) {
    if (!this.scene.childrenOf(key).length) return;
    this.select(key, { reveal: false });
    if (!this.#open.delete(key)) this.#open.add(key);
    this.#redraw();
    this.#revealFamily(key);
  }

  #revealFamily(key) {
    const children = this.view.layout.shown.get(key);
    // The last to be revealed wins, where they do not all fit.
    for (const each of [children.at(-1), children[0], children[children.length >> 1], key]) {
      if (each !== undefined) this.view.reveal(each);
    }
  }

  /** Keep the selected card still while the others move. */
  #redraw(before = this.view.layout.places.get(this.selected)) {
    this.#draw();
    const after = this.view.layout.places.get(this.selected);
    this.view.pan((before.x - after.x) * this.view.scale, (before.y - after.y) * this.view.scale);
  }

  #draw() {
    const hadFocus = byId("cards").contains(document.activeElement);
    const layout = (this.view.layout = this.scene.place(this.#open));
    const [levels, placed] = [new Map(), document.createDocumentFragment()];
    for (const [key, { x, y }] of layout.places) {
      levels.set(key, (levels.get(this.scene.parents.get(key)) ?? 0) + 1);
      const card = placed.appendChild(this.#elementOf(key));
      card.setAttribute("transform", `translate(${x} ${y})`);
      card.classList.toggle("taken", this.#taken.has(key));
      card.ariaLevel = levels.get(key);
      if (this.scene.childrenOf(key).length) card.ariaExpanded = this.#open.has(key);
    }
    byId("cards").replaceChildren(placed);
    byId("edges").innerHTML = this.scene.edges(layout, this.#taken);
    if (hadFocus) this.#elementOf(this.selected).focus({ preventScroll: true });
  }

  #elementOf(key) {
    if (!this.#elements.has(key)) {
      const { heading, lines, rule } = this.scene.cards.get(key);
      const about = { role: "treeitem", tabindex: -1, "aria-label": `${rule}: ${heading} ${lines[0]}` };
      this.#elements.set(key, graphic("g", { class: "card", "data-key": key, ...about }, this.#markupOf(key)));
    }
    return this.#elements.get(key);
  }

  /** A card's face, with a halo for when it is selected and the controls that fold it. */
  #markupOf(key) {
    const { face, fold, box } = this.scene.drawn(key);
    const halo = `<rect class="halo" rx="10" x="${-box.width / 2 - 3}" y="${-box.above - 1}" width="${box.width + 6}" height="${box.above + box.below + 4}"/>`;
    const { isOutline } = this.scene;
    const [x, y] = isOutline ? [box.width / 2 - 18, 13] : [0, box.below + 3];
    const reach = `<rect class="reach" x="${x - (isOutline ? 62 : 30)}" y="${y - 10}" width="${isOutline ? 80 : 60}" height="${isOutline ? 40 : 26}"/>`;
    const toggle = `<g class="toggle">${reach}<circle cx="${x}" cy="${y}" r="7"/><path d="M${x - 3.5} ${y}h7"/></g>`;
    const folded = fold && `<g class="fold">${reach}${fold}</g>`;
    return (isOutline ? halo + face + folded : folded + halo + face) + (this.scene.childrenOf(key).length ? toggle : "");
  }

  #click({ target, detail }) {
    if (this.view.dragged) return;
    this.#isUntouched = false;
    const key = Number(target.closest(".card").dataset.key);
    const isControl = target.closest(".toggle, .fold");
    this.select(key, { focus: true, reveal: false });
    if (isControl ? detail < 2 : detail === 2) this.#toggle(key);
    if (!isControl) this.onPick();
  }

  /** Keys work wherever the focus is, but for those that the focused thing needs itself. */
  #press(event) {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented || target.closest?.("input, select, dialog")) return;
    if (key === "+" || key === "=") this.zoom(ZOOM_STEP);
    else if (key === "-") this.zoom(1 / ZOOM_STEP);
    else if (key === "0") this.fit();
    else if (target.closest?.("[role=tabpanel]")) return;
    else if (key in ARROWS && event.shiftKey) this.#nudge(...ARROWS[key]);
    else if (key in ARROWS) this.#pick(this.#neighbour(...ARROWS[key]));
    else if (key === "Home") this.#pick(this.scene.root);
    else if ((key === "Enter" || key === " ") && !target.closest?.("button")) this.#toggle(this.selected);
    else return;
    this.#isUntouched = false;
    event.preventDefault();
  }

  #nudge(dx, dy) {
    this.view.pan(-dx * PAN_STEP, -dy * PAN_STEP);
    this.view.settle();
  }

  #pick(key = this.selected) {
    this.select(key, { focus: true });
    this.onPick();
  }

  /** The card that lies that way. An outline runs sideways, so its arrows are turned. */
  #neighbour(dx, dy) {
    const [{ scene, selected }, { places }] = [this, this.view.layout];
    const [along, deeper] = scene.isOutline ? [dy, dx] : [dx, dy];
    if (deeper) return deeper < 0 ? scene.parents.get(selected) : scene.childrenOf(selected)[0];
    const line = [...places.keys()].filter((key) => scene.isOutline || places.get(key).y === places.get(selected).y);
    return line[line.indexOf(selected) + along];
  }
}
