// A tree's cards in one look: where they stand, their edges, and how many fit. The canvas and the paper both draw it.

import { arrange, edgePath, stack } from "./layout.js";

export const READABLE_SCALE = 0.9; // at which the smallest type is 8 pixels
const INDENT = 14;

export class Scene {
  /** The `look` is "cards", "histograms" or "outline". */
  constructor(data, look) {
    Object.assign(this, { data, look, isOutline: look === "outline", root: data.cards[0].key });
    this.cards = new Map(data.cards.map((card) => [card.key, card]));
    this.parents = new Map(data.cards.flatMap(({ key, children }) => children.map((child) => [child, key])));
  }

  drawn(key) {
    const { looks } = this.cards.get(key);
    return looks[this.look] ?? looks.cards;
  }

  childrenOf(key) {
    return this.cards.get(key).children;
  }

  /** The cards above one, nearest first. */
  ancestors(key) {
    const keys = [];
    for (let own = this.parents.get(key); own !== undefined; own = this.parents.get(own)) keys.push(own);
    return keys;
  }

  /** Where the cards stand when these are `open`. A part of the tree has its own `root`, and some of its `branches`. */
  place(open, { root = this.root, branches = this.childrenOf(root) } = {}) {
    const shown = new Map([[root, open.has(root) ? branches : []]]);
    for (const children of shown.values()) {
      for (const child of children) shown.set(child, open.has(child) ? this.childrenOf(child) : []);
    }
    const boxOf = (key) => {
      const { box } = this.drawn(key);
      const isStack = !this.isOutline && !this.cards.get(key).isLeaf && !shown.get(key).length;
      return isStack ? { ...box, below: box.below + this.data.spacing.fold } : box;
    };
    return { shown, boxOf, ...(this.isOutline ? stack(shown, boxOf, INDENT) : arrange(shown, boxOf, this.data.spacing)) };
  }

  /** Whether they can be read in a room of so many pixels. */
  fits(open, room, part) {
    const { width, height } = this.place(open, part);
    return width * READABLE_SCALE <= room.width && height * READABLE_SCALE <= room.height;
  }

  /** The cards to open: the root and then, level by level and heaviest first, each that still fits. */
  unfoldWithin(room, part = {}, mayOpen = () => true) {
    const root = part.root ?? this.root;
    const open = new Set([root].filter(mayOpen));
    let level = open.size ? (part.branches ?? this.childrenOf(root)) : [];
    while (level.length) {
      const inner = level.filter((key) => this.childrenOf(key).length && mayOpen(key));
      for (const key of inner.sort((a, b) => this.cards.get(b).rows - this.cards.get(a).rows)) {
        if (!this.fits(open.add(key), room, part)) open.delete(key);
      }
      level = inner.flatMap((key) => (open.has(key) ? this.childrenOf(key) : []));
    }
    return open;
  }

  /** SVG for all the edges of a layout. Those into `taken` cards are marked. */
  edges({ shown, places }, taken = new Set()) {
    const from = (key, children) => (this.isOutline ? this.#rails(key, children, places) : this.#branches(key, children, places));
    const marked = (children) => (paths, i) => `<g class="${taken.has(children[i]) ? "taken" : ""}">${paths}</g>`;
    return [...shown].flatMap(([key, children]) => from(key, children).map(marked(children))).join("");
  }

  /** As in svg.py. */
  #branches(key, children, places) {
    const { x, y } = places.get(key);
    const total = children.reduce((sum, child) => sum + this.cards.get(child).edge.width, 0);
    const squeeze = Math.min(1, (2 * this.cards.get(key).edge.width) / (total || 1));
    let right = x - (squeeze * total) / 2;
    return children.map((child) => {
      const { width, strands } = this.cards.get(child).edge;
      right += squeeze * width;
      const ends = [right - (squeeze * width) / 2, y + this.drawn(key).box.below, places.get(child)];
      return strands.map(([aside, style]) => `<path ${style} d="${edgePath(...ends, aside, this.data.isCurved)}"/>`).join("");
    });
  }

  #rails(key, children, places) {
    const [{ x, y }, { box }] = [places.get(key), this.drawn(key)];
    const start = `M${x - box.width / 2 + INDENT / 2} ${y + box.below}`;
    return children.map((child) => `<path class="rail" d="${start}V${places.get(child).y + 16}h${INDENT / 2}"/>`);
  }
}
