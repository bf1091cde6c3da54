// Puts a flame graph's frames on a canvas. Only what can be seen costs anything.

import { printable } from "./dom.js";

/** @import { Paint } from "./colour.js" */
/** @import { CallTree, Layout } from "./tree.js" */

/**
 * What to draw.
 * @typedef {object} Scene
 * @property {CallTree} tree
 * @property {Layout} layout
 * @property {(node: number) => Paint} paint
 * @property {number} zoom The node that fills the width.
 * @property {number[] | null} matches In pre-order. With any list, other frames are dimmed.
 */

/**
 * The part of the graph on screen: `from` and `span` in the layout's units, the rest in CSS pixels.
 * @typedef {{from: number, span: number, top: number, width: number, height: number}} Viewport
 */

export const ROW_HEIGHT = 20;
// Narrower frames are drawn as one bar with their neighbours, and their callees not at all.
export const NARROWEST = 2;

const NARROWEST_LABELLED = 32;
const NARROWEST_EDGED = 8;
const PADDING = 5;
export const DIMMED = 0.35;

/** A frame's box, cut to the viewport. @param {Scene} scene @param {Viewport} view @param {number} node */
export function boxOf({ tree, layout }, view, node) {
  const scale = view.width / view.span;
  const start = (layout.offset[node] - view.from) * scale;
  const x = Math.max(0, start);
  const width = Math.min(view.width, start + layout.width[node] * scale) - x;
  return { x, y: tree.depth[node] * ROW_HEIGHT - view.top, width };
}

/**
 * Ever shorter forms of a name, since its end says most: "json.(*Decoder).Decode" without its
 * package's path, then "(*Decoder).Decode", then "Decode".
 * @param {string} name
 */
function shortForms(name) {
  const withoutPath = name.replace(/^[\w.~@/-]+\/(?=[^/]*[.:])/, "");
  const qualified = withoutPath.replace(/<.*>|\[.*\]/, "").replace(/(?<=\w)\(.*$/, "");
  // An ending such as "func1", "so.6" or "py" says nothing alone.
  const last = /(?:\.|::)((?!func\d)[A-Za-z_~][\w$]{2,}(?:\.(?:func)?\d+)*)$/.exec(qualified);
  if (!last) return [name, withoutPath, withoutPath, withoutPath];
  const owner = /[^.:/\s]*$/.exec(qualified.slice(0, last.index))?.[0] ?? "";
  return [name, withoutPath, owner + last[0], last[1]];
}

export class Painter {
  #context;
  /** @type {Map<string, number>} */
  #letterWidths = new Map();
  /** @type {(CanvasPattern | null)[]} */
  #stripes = [];
  // Reading devicePixelRatio is slow.
  #density = 1;
  #fill = "";
  /** @type {number[][]} Drawn together at the end, since changing the colour is slow. */
  #edges = [];
  #blank = true;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.#context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  }

  /** Clears the canvas, and gives it a pixel for each of the screen's. @param {Viewport} view */
  #begin(view) {
    const context = this.#context;
    const { canvas } = context;
    const style = getComputedStyle(canvas);
    const density = (this.#density = devicePixelRatio);
    const [width, height] = [view.width, view.height].map((n) => Math.round(n * density));
    if (canvas.width !== width || canvas.height !== height) {
      Object.assign(canvas, { width, height });
      Object.assign(canvas.style, { width: `${view.width}px`, height: `${view.height}px` });
      context.font = `12px ${style.fontFamily}`;
      context.textBaseline = "middle";
    }
    context.setTransform(density, 0, 0, density, 0, 0);
    context.clearRect(0, 0, view.width, view.height);
    this.#fill = "";
    this.#edges = [];
    return style;
  }

  /** @param {string} colour */
  #use(colour) {
    if (colour !== this.#fill) this.#context.fillStyle = this.#fill = colour;
  }

  /** @param {Scene} scene @param {Viewport} view */
  frames(scene, view) {
    const style = this.#begin(view);
    const context = this.#context;
    const { tree } = scene;
    const dust = new Dust();

    for (let node = 0; node < tree.size;) {
      const { x, y, width } = boxOf(scene, view, node);
      if (width < NARROWEST || y > view.height) {
        if (width > 0 && y <= view.height) dust.add(x, y, width);
        node = tree.end[node];
        continue;
      }
      if (y > -ROW_HEIGHT) {
        const alpha = tree.depth[node] < tree.depth[scene.zoom] ? 0.6 : 1;
        if (alpha !== context.globalAlpha) context.globalAlpha = alpha;
        this.#frame(tree.rows[node].name, scene.paint(node), x, y, width);
      }
      node++;
    }
    context.globalAlpha = 0.15;
    this.#use(style.color);
    for (const { from, to, y } of dust.runs) {
      const [left, right] = [Math.round(from), Math.round(to)];
      if (right > left) context.fillRect(left, y, right - left, ROW_HEIGHT - 1);
    }
    context.globalAlpha = 1;
    this.#use(style.getPropertyValue("--frame-edge"));
    for (const [left, y, width] of this.#edges) {
      context.fillRect(left + width, y, 1, ROW_HEIGHT);
      context.fillRect(left, y + ROW_HEIGHT - 1, width, 1);
    }
  }

  /**
   * Draws the matches again, to stand out from the dimmed frames beneath; and rings some frames,
   * however narrow they are.
   * @param {Scene} scene @param {Viewport} view @param {[nodes: number[], colour: string][]} rings
   *   Each colour is the name of a CSS variable.
   */
  outlines(scene, view, rings) {
    const blank = rings.every(([nodes]) => !nodes.length);
    if (blank && this.#blank) return;
    this.#blank = blank;
    const style = this.#begin(view);
    const context = this.#context;
    context.globalAlpha = 1;
    for (const node of scene.matches ?? []) {
      const { x, y, width } = boxOf(scene, view, node);
      if (width >= NARROWEST && y > -ROW_HEIGHT && y <= view.height)
        this.#frame(scene.tree.rows[node].name, scene.paint(node), x, y, width);
    }
    for (const [nodes, colour] of rings) {
      context.fillStyle = context.strokeStyle = style.getPropertyValue(colour);
      context.lineWidth = 2;
      for (const node of nodes) {
        const { x, y, width } = boxOf(scene, view, node);
        if (width <= 1e-6 || y < -ROW_HEIGHT || y > view.height) continue;
        // Hundreds of specks would otherwise outshine the frames that hold the cost.
        context.globalAlpha = width < NARROWEST ? DIMMED : 1;
        if (width < 5) context.fillRect(x, y, Math.max(1.5, width - 1), ROW_HEIGHT - 1);
        else context.strokeRect(Math.round(x) + 1, y + 1, Math.round(width) - 3, ROW_HEIGHT - 3);
      }
    }
  }

  /** @param {string} name @param {Paint} paint @param {number} x @param {number} y @param {number} width */
  #frame(name, paint, x, y, width) {
    const context = this.#context;
    const density = this.#density;
    const left = Math.round(x * density) / density;
    const drawn = Math.round((x + width) * density) / density - left - (width > 3 ? 1 : 0);
    if (width > NARROWEST_EDGED) this.#edges.push([left, y, drawn]);
    this.#use(paint.fill);
    context.fillRect(left, y, drawn, ROW_HEIGHT - 1);
    if (paint.stripes !== undefined && width > 3) {
      context.fillStyle = (this.#stripes[paint.stripes] ??= stripes(context, paint.stripes)) ?? "";
      this.#fill = "";
      context.fillRect(left, y, drawn, ROW_HEIGHT - 1);
    }
    if (width < NARROWEST_LABELLED) return;
    this.#use(paint.ink);
    const label = this.#label(printable(name), paint, drawn - 2 * PADDING + 2);
    context.fillText(label, left + PADDING, y + ROW_HEIGHT / 2);
  }

  /** The fullest label that fits. @param {string} name @param {Paint} paint @param {number} room */
  #label(name, { mark, figure }, room) {
    const before = mark ? `${mark} ` : "";
    const after = figure ? `  ${figure}` : "";
    const [whole, middling, owned, short] = shortForms(name).map((form) => before + form);
    for (const label of [
      whole + after,
      middling + after,
      middling,
      owned + after,
      owned,
      short + after,
      short,
    ]) {
      if (this.#fitting(label, room) === label.length) return label;
    }
    return `${short.slice(0, this.#fitting(short, room - this.#letterWidth("…")))}…`;
  }

  /** How much of `text` fits. @param {string} text @param {number} room */
  #fitting(text, room) {
    let length = 0;
    for (const letter of text) {
      room -= this.#letterWidth(letter);
      if (room < 0) break;
      length += letter.length;
    }
    return length;
  }

  /** Adding up letters is much faster than measuring each label. @param {string} letter */
  #letterWidth(letter) {
    const width = this.#letterWidths.get(letter) ?? this.#context.measureText(letter).width;
    this.#letterWidths.set(letter, width);
    return width;
  }
}

/** Joins runs of frames that are too narrow to draw, so that they do not pass for self cost. */
class Dust {
  /** @type {{from: number, to: number, y: number}[]} */
  runs = [];
  /** @type {Map<number, Dust["runs"][0]>} By row. */
  #latest = new Map();

  /** @param {number} x @param {number} y @param {number} width */
  add(x, y, width) {
    const latest = this.#latest.get(y);
    if (latest && x - latest.to < 1) {
      latest.to = x + width;
      return;
    }
    const run = { from: x, to: x + width, y };
    this.runs.push(run);
    this.#latest.set(y, run);
  }
}

/** They lean one way for each side. @param {CanvasRenderingContext2D} context @param {number} side */
function stripes(context, side) {
  const size = 16;
  const tile = new OffscreenCanvas(size, size);
  const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (tile.getContext("2d"));
  pen.strokeStyle = "rgb(255 255 255 / 0.22)";
  pen.lineWidth = 4;
  for (const shift of [-size, 0, size]) {
    pen.moveTo(shift - size, side ? 2 * size : -size);
    pen.lineTo(shift + 2 * size, side ? -size : 2 * size);
  }
  pen.stroke();
  const pattern = context.createPattern(tile, "repeat");
  pattern?.setTransform(new DOMMatrix().scale(0.5));
  return pattern;
}
