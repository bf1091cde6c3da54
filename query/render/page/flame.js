// A flame graph that answers to pointer and keyboard. It keeps no state worth linking to: it
// reports what was asked for, and its owner shows it the next scene.

import { h } from "./dom.js";
import { DIMMED, NARROWEST, Painter, ROW_HEIGHT, boxOf } from "./flame-paint.js";
import { NO_NODE, ROOT } from "./tree.js";

/** @import { Scene, Viewport } from "./flame-paint.js" */

/**
 * @typedef {object} FlameListener
 * @property {(node: number, x: number, y: number) => void} point At a place in the window; NO_NODE
 *   when nothing is pointed at.
 * @property {(node: number) => void} zoom
 * @property {(node: number) => void} choose
 */

const ZOOM_MILLISECONDS = 160;
const KEYS_HELP = "Arrow keys move, Enter zooms, Escape zooms out, Space shows details.";

export class FlameGraph {
  /** @type {Scene | null} */
  #scene = null;
  #range = { from: 0, span: 1 };
  #animation = 0;
  /** Kept, since asking for it lays out the page. */
  #box = { top: 0, width: 0, height: 0 };
  /** What the frames were last drawn for. @type {unknown[]} */
  #drawn = [];
  #pointed = NO_NODE;
  /** @type {number[]} */
  #linked = [];
  #listener;

  // The canvases cover only the part that is scrolled into view, so depth costs nothing. Outlines
  // and matches have their own, so that hovering and searching redraw no frames.
  #frames = h("canvas");
  #outlines = h("canvas");
  #framePainter = new Painter(this.#frames);
  #outlinePainter = new Painter(this.#outlines);
  #window = h("div", { class: "flame-window" }, this.#frames, this.#outlines);
  #extent = h("div", {}, this.#window);

  /** @param {string} label @param {FlameListener} listener */
  constructor(label, listener) {
    this.#listener = listener;
    this.element = h(
      "div",
      {
        class: "flame",
        tabindex: 0,
        role: "application",
        "aria-label": label,
        "aria-description": KEYS_HELP,
        onpointermove: (event) => this.#point(this.#nodeAt(event), event.clientX, event.clientY),
        onpointerleave: () => this.#point(NO_NODE),
        onblur: () => this.#point(NO_NODE),
        onclick: (event) => this.#click(event),
        onkeydown: (event) => this.#press(event),
        onscroll: () => this.#measure(),
      },
      this.#extent,
    );
    new ResizeObserver(() => requestAnimationFrame(() => this.#measure())).observe(this.element);
    this.#watchDensity();
  }

  /** @param {Scene} scene */
  show(scene) {
    const before = this.#scene;
    const sameLayout = before?.layout === scene.layout;
    this.#scene = scene;
    if (!sameLayout) {
      this.#linked = [];
      this.#point(NO_NODE);
    }
    const { offset, width } = scene.layout;
    const range = { from: offset[scene.zoom], span: width[scene.zoom] || 1 };
    const zoomed = sameLayout && before.zoom !== scene.zoom;
    cancelAnimationFrame(this.#animation);
    if (zoomed && !matchMedia("(prefers-reduced-motion)").matches) this.#glide(range);
    else this.#range = range;
    this.#frames.style.opacity = String(scene.matches ? DIMMED : 1);
    if (sameLayout && this.#box.width) this.#fit();
    else this.#measure();
    if (before?.zoom !== scene.zoom) this.#scrollTo(scene.zoom, 2 * ROW_HEIGHT);
  }

  /** Outlines a function wherever it is. @param {string | null} name */
  link(name) {
    this.#linked = name === null ? [] : (this.#scene?.tree.nodesNamed(name) ?? []);
    this.#drawOutlines();
  }

  /** Scrolls to the widest of some frames that the zoom leaves. @param {number[]} nodes @param {number} [margin] */
  reveal(nodes, margin) {
    const scene = this.#scene;
    const shown = scene ? nodes.filter((node) => isShown(scene, node)) : [];
    if (!scene || !shown.length) return;
    const { width } = scene.layout;
    this.#scrollTo(
      shown.reduce((best, node) => (width[node] > width[best] ? node : best)),
      margin,
    );
  }

  /**
   * Brings a frame of the other graph into view here too, or else the linked function.
   * @param {number} node @param {number} y Where it is in the window.
   */
  follow(node, y) {
    const level = y - this.element.getBoundingClientRect().top - ROW_HEIGHT / 2;
    this.reveal(this.#scene && isShown(this.#scene, node) ? [node] : this.#linked, level);
  }

  #measure() {
    const { scrollTop, clientWidth, clientHeight } = this.element;
    this.#box = { top: Math.round(scrollTop), width: clientWidth, height: clientHeight };
    this.#window.style.height = `${clientHeight}px`;
    this.#fit();
  }

  #draw() {
    const scene = this.#scene;
    if (!scene || !this.#box.width) return;
    const view = this.#viewport();
    const wanted = [
      scene.layout,
      scene.paint,
      scene.zoom,
      devicePixelRatio,
      ...Object.values(view),
    ];
    if (wanted.some((part, i) => part !== this.#drawn[i])) this.#framePainter.frames(scene, view);
    this.#drawn = wanted;
    this.#drawOutlines();
  }

  #drawOutlines() {
    if (!this.#scene || !this.#box.width) return;
    this.#outlinePainter.outlines(this.#scene, this.#viewport(), [
      [this.#scene.matches ?? [], "--match"],
      [this.#linked, "--text"],
      [this.#pointed === NO_NODE ? [] : [this.#pointed], "--text"],
    ]);
  }

  /** @returns {Viewport} */
  #viewport() {
    return { ...this.#range, ...this.#box };
  }

  /** Makes the graph as tall as its deepest frame that is wide enough to see, and draws it. */
  #fit() {
    if (!this.#scene) return;
    const { tree, layout, zoom, matches } = this.#scene;
    const narrowest = (NARROWEST * layout.width[zoom]) / (this.#box.width || 1);
    let deepest = tree.depth[zoom];
    for (let node = zoom; node < tree.end[zoom];) {
      const seen = layout.width[node] >= narrowest;
      if (seen) deepest = Math.max(deepest, tree.depth[node]);
      node = seen ? node + 1 : tree.end[node];
    }
    // What is marked can be scrolled to, however narrow it is.
    for (const node of matches ?? [])
      if (isShown(this.#scene, node)) deepest = Math.max(deepest, tree.depth[node]);
    const height = (deepest + 2) * ROW_HEIGHT;
    this.#extent.style.height = `${height}px`;
    this.#box.top = Math.min(this.#box.top, Math.max(0, height - this.#box.height));
    this.#draw();
  }

  /** Redraws when the window moves to a screen with another density. */
  #watchDensity() {
    const changed = () => {
      this.#draw();
      this.#watchDensity();
    };
    const query = matchMedia(`(resolution: ${devicePixelRatio}dppx)`);
    query.addEventListener("change", changed, { once: true });
  }

  /** @param {{from: number, span: number}} to */
  #glide(to) {
    const start = { ...this.#range, time: performance.now() };
    const step = () => {
      const left = Math.max(0, 1 - (performance.now() - start.time) / ZOOM_MILLISECONDS) ** 3;
      this.#range = {
        from: to.from + (start.from - to.from) * left,
        span: to.span + (start.span - to.span) * left,
      };
      this.#draw();
      if (left > 0) this.#animation = requestAnimationFrame(step);
    };
    this.#animation = requestAnimationFrame(step);
  }

  /** @param {number} node @param {number} margin How much to show above it, if it is out of view. */
  #scrollTo(node, margin = this.#box.height / 2) {
    const y = (this.#scene?.tree.depth[node] ?? 0) * ROW_HEIGHT;
    const { top, height } = this.#box;
    if (y >= top && y + 2 * ROW_HEIGHT <= top + height) return;
    this.element.scrollTop = y - margin;
    this.#measure();
  }

  /** @param {MouseEvent} event */
  #nodeAt(event) {
    if (!this.#scene) return NO_NODE;
    const { tree, layout } = this.#scene;
    const view = this.#viewport();
    const corner = this.element.getBoundingClientRect();
    const x = event.clientX - corner.left;
    const depth = Math.floor((event.clientY - corner.top + view.top) / ROW_HEIGHT);
    if (x >= view.width) return NO_NODE;
    const at = view.from + (x / view.width) * view.span;
    for (let node = ROOT; node < tree.size && layout.offset[node] <= at;) {
      if (at >= layout.offset[node] + layout.width[node]) node = tree.end[node];
      else if (tree.depth[node] === depth) return node;
      else node++;
    }
    return NO_NODE;
  }

  /** @param {number} node */
  #point(node, x = 0, y = 0) {
    if (node === NO_NODE && this.#pointed === NO_NODE) return;
    if (node !== this.#pointed) {
      this.#pointed = node;
      this.element.classList.toggle("pointing", node !== NO_NODE);
      this.#drawOutlines();
    }
    this.#listener.point(node, x, y);
  }

  /** @param {MouseEvent} event */
  #click(event) {
    const node = this.#nodeAt(event);
    if (node === NO_NODE) return;
    this.#point(NO_NODE);
    if (event.shiftKey) this.#listener.choose(node);
    else this.#listener.zoom(node);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const scene = this.#scene;
    if (!scene || event.altKey || event.ctrlKey || event.metaKey) return;
    const node = this.#pointed === NO_NODE ? scene.zoom : this.#pointed;
    if (event.key === "Enter") this.#listener.zoom(node);
    else if (event.key === " ") this.#listener.choose(node);
    else if (event.key === "Escape") this.#listener.zoom(ROOT);
    else if (event.key.startsWith("Arrow")) this.#moveTo(scene, neighbour(scene, node, event.key));
    else return;
    event.preventDefault();
  }

  /** @param {Scene} scene @param {number} node */
  #moveTo(scene, node) {
    this.#scrollTo(node);
    const { x, y, width } = boxOf(scene, this.#viewport(), node);
    const corner = this.element.getBoundingClientRect();
    this.#point(node, corner.left + x + Math.min(width / 2, 80), corner.top + y + ROW_HEIGHT / 2);
  }
}

/** Whether a frame has a width, and the zoom leaves it. @param {Scene} scene @param {number} node */
const isShown = ({ tree, layout, zoom }, node) => layout.width[node] > 0 && tree.inLine(zoom, node);

/**
 * Where an arrow key leads: down to the widest callee, up to the caller, or along the row.
 * @param {Scene} scene @param {number} node @param {string} key
 */
function neighbour(scene, node, key) {
  const { tree, layout } = scene;
  /** @param {number} other */
  const shown = (other) => isShown(scene, other);
  if (key === "ArrowUp") return Math.max(ROOT, tree.parent[node]);
  if (key === "ArrowDown") {
    const callees = tree.children(node).filter(shown);
    return callees.sort((a, b) => layout.width[b] - layout.width[a])[0] ?? node;
  }
  const step = key === "ArrowLeft" ? -1 : 1;
  for (let other = node + step; other > ROOT && other < tree.size; other += step) {
    if (tree.depth[other] === tree.depth[node] && shown(other)) return other;
  }
  return node;
}
