// The graphs of a result, merged or side by side, with their legend and tooltip.

import { legendOf, paintChange, paintName, paintPlain } from "./colour.js";
import { sideTag } from "./controls.js";
import { fill, h } from "./dom.js";
import { Pane } from "./pane.js";
import { SIDE_NAMES, SIDES, basisText, isDiff, onlySideOf } from "./results.js";
import { isDark } from "./theme.js";
import { Tooltip, describeFrame } from "./tooltip.js";
import { NO_NODE } from "./tree.js";

/** @import { Paint, Scheme } from "./colour.js" */
/** @import { UrlState } from "./state.js" */
/** @import { CallTree } from "./tree.js" */
/** @import { Result, Row } from "./types.js" */

/**
 * @typedef {object} Subject
 * @property {Result} result
 * @property {CallTree} tree
 * @property {Map<string, Row>} functions The rows of `top`, which trimming has not touched.
 * @property {boolean} byTotal Whether those compare totals.
 * @property {boolean} noiseKnown
 */

/** @type {Record<string, string>} */
const WIDTH_TEXTS = { "": "in A + B", new: "in B", baseline: "in A" };

/** @param {UrlState} state @param {Result} result */
export const isSideBySide = (state, result) => isDiff(result) && state.get("view") === "side";

/** @param {(node: number) => Paint} paint */
function remembered(paint) {
  /** @type {Paint[]} */
  const paints = [];
  return (/** @type {number} */ node) => (paints[node] ??= paint(node));
}

export class Graphs {
  #state;
  #tooltip = new Tooltip();
  #area = h("div", { class: "panes" });
  #legend = h("ul", { class: "legend", "aria-label": "Legend" });
  #legendFor = "";
  #merged;
  #sides;
  /** @type {Subject | null} */
  #subject = null;
  /** @type {{tree: CallTree, look: string, paint: (node: number) => Paint} | null} */
  #painted = null;
  /** @type {Pane[]} Those on screen. */
  panes = [];
  element = h("div", { class: "graphs" }, this.#area, this.#legend, this.#tooltip.element);

  /** @param {UrlState} state @param {(node: number) => void} wantTrimmed */
  constructor(state, wantTrimmed) {
    this.#state = state;
    const listener = {
      point: this.#point.bind(this),
      choose: this.choose.bind(this),
      wantTrimmed,
    };
    this.#merged = [new Pane("Flame graph", state, "zoom", listener)];
    this.#sides = [
      new Pane("Baseline flame graph", state, "zoom_a", listener),
      new Pane("Comparison flame graph", state, "zoom_b", listener),
    ];
  }

  /** @param {Subject} subject @param {number[] | null} matches */
  show(subject, matches) {
    const fresh = subject !== this.#subject;
    this.#subject = subject;
    const { result, tree, noiseKnown } = subject;
    const apart = isSideBySide(this.#state, result);
    const panes = apart ? this.#sides : this.#merged;
    if (panes !== this.panes)
      fill(
        this.#area,
        panes.map((pane) => pane.element),
      );
    this.panes = panes;

    const chosenPalette = this.#state.get("palette") === "green" ? "green" : "blue";
    const noise = !noiseKnown || this.#state.get("noise") === "1";
    const scheme = { palette: apart ? "teal" : chosenPalette, noise };
    const look = JSON.stringify([scheme, isDark()]);
    if (this.#painted?.tree !== tree || this.#painted.look !== look) {
      const paint = remembered((node) => paintNode(subject, node, scheme, apart));
      this.#painted = { tree, look, paint };
    }
    const legend = look + this.#state.get("width");
    if (fresh || this.#legendFor !== legend) this.#showLegend(subject, scheme, apart);
    this.#legendFor = legend;
    const scene = { tree, paint: this.#painted.paint, matches };
    if (apart) {
      for (const side of SIDES) {
        const heading = h("h3", {}, sideTag(side), SIDE_NAMES[side]);
        panes[side].show(scene, side ? [0, 1] : [1, 0], heading);
      }
    } else {
      panes[0].show(scene, this.#weights(result), null);
    }
  }

  /** Chooses a function, and makes sure that its frames can be seen. @param {string} name */
  choose(name) {
    const zooms = this.panes.map((pane) => pane.uncover(name));
    this.#state.set(Object.assign({ function: name }, ...zooms));
  }

  /** @param {string | null} name */
  link(name) {
    for (const pane of this.panes) pane.graph.link(name);
  }

  /** @param {Result} result */
  #weights(result) {
    const width = this.#state.get("width");
    if (!isDiff(result) || width === "baseline") return [1, 0];
    return width === "new" ? [0, 1] : [1, 1];
  }

  /** @param {Subject} subject @param {Scheme} scheme @param {boolean} apart */
  #showLegend({ result, noiseKnown }, scheme, apart) {
    if (!isDiff(result)) {
      const text = `Width: total ${result.type}. Colour only tells packages apart.`;
      fill(this.#legend, h("li", { class: "faint" }, text));
      return;
    }
    const width = apart
      ? `Width: ${result.type}, each side its own 100%`
      : `Width: ${result.type} ${WIDTH_TEXTS[this.#state.get("width")] ?? WIDTH_TEXTS[""]}`;
    const cautions = [
      !noiseKnown && "Colour shows the raw change: the noise between runs is unknown.",
      noiseKnown &&
        result.verdict === "inconclusive" &&
        "The diff is inconclusive, so colour may say nothing about the code.",
      ["mismatch", "comparison"].includes(result.verdict ?? "") &&
        "The sides did different work, so colour may say nothing about the code.",
    ];
    fill(
      this.#legend,
      legendOf(scheme),
      h("li", { class: "faint" }, `${width}; ${basisText(result)}`),
      cautions.map((text) => text && h("li", { class: "caution" }, text)),
    );
  }

  /** @param {Pane} pointed @param {number} node @param {number} x @param {number} y */
  #point(pointed, node, x, y) {
    if (node === NO_NODE || !this.#subject) {
      this.#tooltip.hide();
      this.link(null);
      return;
    }
    const subject = this.#subject;
    const { tree } = subject;
    const row = tree.rows[node];
    const describe = () => {
      const name = tree.isFunction(node) ? row.name : null;
      this.link(name);
      for (const pane of this.panes) if (pane !== pointed) pane.graph.follow(node, y);
      return describeFrame(subject, node, colouredRow(subject, node, this.panes === this.#sides));
    };
    this.#tooltip.show(row, describe, x, y);
  }
}

/**
 * The row whose change colours a frame. Side by side follows functions: one that has only changed
 * its caller is not new.
 * @param {Subject} subject @param {number} node @param {boolean} apart
 */
function colouredRow({ tree, functions }, node, apart) {
  const row = tree.rows[node];
  const whole =
    apart && onlySideOf(row) !== null && tree.isFunction(node) && functions.get(row.name);
  return whole && onlySideOf(whole) === null ? whole : row;
}

/** @param {Subject} subject @param {number} node @param {Scheme} scheme @param {boolean} apart */
function paintNode(subject, node, scheme, apart) {
  const { result, tree } = subject;
  if (isDiff(result)) return paintChange(colouredRow(subject, node, apart), scheme);
  return tree.isFunction(node) ? paintName(tree.rows[node].name) : paintPlain();
}
