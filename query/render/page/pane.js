// One flame graph with its breadcrumb. Its zoom is one key of the page's state.

import { h, printable, refill } from "./dom.js";
import { FlameGraph } from "./flame.js";
import { NO_NODE, ROOT } from "./tree.js";

/** @import { Child } from "./dom.js" */
/** @import { Scene } from "./flame-paint.js" */
/** @import { UrlState } from "./state.js" */
/** @import { CallTree, Layout } from "./tree.js" */

/**
 * @typedef {object} PaneListener
 * @property {(pane: Pane, node: number, x: number, y: number) => void} point
 * @property {(name: string) => void} choose
 * @property {(node: number) => void} wantTrimmed The frames trimmed from under `node` were clicked.
 */

const MOST_CRUMBS = 4;

export class Pane {
  #state;
  #key;
  #listener;
  #bar = h("div", { class: "pane-bar" });
  #empty = h("p", { class: "note", hidden: true }, "No samples are left on this side.");
  /** @type {{tree: CallTree, weights: string, layout: Layout} | null} */
  #laidOut = null;
  zoom = ROOT;

  /** @param {string} label @param {UrlState} state @param {string} key @param {PaneListener} listener */
  constructor(label, state, key, listener) {
    this.#state = state;
    this.#key = key;
    this.#listener = listener;
    this.graph = new FlameGraph(label, {
      point: (node, x, y) => listener.point(this, node, x, y),
      zoom: (node) => this.#zoomTo(node),
      choose: (node) => this.#choose(node),
    });
    this.element = h("div", { class: "pane" }, this.#bar, this.#empty, this.graph.element);
  }

  /**
   * @param {Pick<Scene, "tree" | "paint" | "matches">} scene
   * @param {number[]} weights How much each side counts towards width.
   * @param {Child} heading
   */
  show(scene, weights, heading) {
    const { tree } = scene;
    const [fresh, before] = [this.#laidOut?.tree !== tree, this.zoom];
    if (fresh || this.#laidOut?.weights !== weights.join()) {
      this.#laidOut = { tree, weights: weights.join(), layout: tree.layout(weights) };
    }
    const { layout } = this.#laidOut;
    this.zoom = tree.find(this.#state.get(this.#key));
    while (this.zoom > ROOT && layout.width[this.zoom] === 0) this.zoom = tree.parent[this.zoom];
    this.#empty.hidden = layout.width[ROOT] > 0;
    if (fresh || this.zoom !== before) refill(this.#bar, heading, this.#breadcrumb(tree));
    this.graph.show({ ...scene, layout, zoom: this.zoom });
  }

  /** The change of state that undoes the zoom, if it hides every frame of a function. @param {string} name */
  uncover(name) {
    const tree = this.#laidOut?.tree;
    const nodes = tree?.nodesNamed(name) ?? [];
    const hidden = nodes.length && !nodes.some((node) => tree?.inLine(this.zoom, node));
    return hidden ? { [this.#key]: "" } : {};
  }

  /** @param {CallTree} tree */
  #breadcrumb(tree) {
    const path = tree.path(this.zoom);
    if (path.length > MOST_CRUMBS + 1) path.splice(1, path.length - MOST_CRUMBS, NO_NODE);
    const crumbs = path.map((node) => {
      if (node === NO_NODE) return h("li", { class: "gap" }, "…");
      const name = node === ROOT ? "All" : tree.rows[node].name;
      const current = node === this.zoom;
      const attributes = {
        type: "button",
        title: current && node !== ROOT ? "Show this function's details" : printable(name),
        "aria-current": current && "location",
        "data-key": `crumb ${tree.depth[node]}`,
        onclick: () => (current ? this.#choose(node) : this.#zoomTo(node)),
      };
      return h("li", {}, h("button", attributes, name));
    });
    const hint =
      this.zoom === ROOT && h("li", { class: "hint" }, "Click to zoom, Shift-click for details");
    return h("nav", { class: "breadcrumb", "aria-label": "Zoom" }, h("ol", {}, crumbs, hint));
  }

  /** @param {number} node */
  #zoomTo(node) {
    const tree = this.#laidOut?.tree;
    if (!tree) return;
    const { other } = tree.rows[node];
    const target = other ? tree.parent[node] : node;
    if (other && target === this.zoom) this.#listener.wantTrimmed(target);
    else this.#state.set({ [this.#key]: tree.address(target) });
  }

  /** @param {number} node */
  #choose(node) {
    const tree = this.#laidOut?.tree;
    if (tree?.isFunction(node)) this.#listener.choose(tree.rows[node].name);
  }
}
