// The rows of `tree`, indexed. A node is a row's index. Rows are in pre-order, so a subtree is a
// run of them, and nothing here needs recursion.

import { SIDES, selfOf, shownTotals, totalOf } from "./results.js";

/** @import { Row } from "./types.js" */

/**
 * Where each node lies along the graph, in units of cost.
 * @typedef {{offset: Float64Array, width: Float64Array}} Layout
 */

export const ROOT = 0;
export const NO_NODE = -1;

const STEP_LENGTH = 5;

/** A number that depends only on the text. @param {string} text */
export function hashText(text) {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return (hash ^ (hash >>> 15)) >>> 0;
}

/** One step of an address: whole names would make a deep one too long for a URL. @param {Row} row */
const stepOf = (row) => hashText(row.name).toString(36).padStart(7, "0").slice(-STEP_LENGTH);

/** Whether the root's total is all there: `only` drops paths, and leaves no `(other)`. @param {Row[]} rows */
const addsUp = (rows) =>
  SIDES.every((side) => {
    const total = totalOf(rows[ROOT], side);
    const sum = rows.reduce((sum, row) => sum + selfOf(row, side), 0);
    return Math.abs(sum - total) <= 1e-9 * Math.abs(total);
  });

export class CallTree {
  /** @type {Map<string, number[]>} */
  #byName = new Map();
  #thinned;

  /** @param {Row[]} rows Not empty. Only their order and `depth` give the shape. */
  constructor(rows) {
    this.rows = rows;
    this.size = rows.length;
    this.depth = Int32Array.from(rows, (row) => row.depth);
    this.parent = new Int32Array(this.size);
    /** The node after each one's subtree. */
    this.end = new Int32Array(this.size).fill(this.size);
    this.#thinned = !addsUp(rows);
    this.trimmed = this.#thinned || rows.some((row) => row.other);

    /** @type {number[]} */
    const open = [];
    for (let node = 0; node < this.size; node++) {
      for (const closed of open.splice(this.depth[node])) this.end[closed] = node;
      this.parent[node] = open.at(-1) ?? NO_NODE;
      open.push(node);
      if (!this.isFunction(node)) continue;
      const { name } = rows[node];
      if (!this.#byName.get(name)?.push(node)) this.#byName.set(name, [node]);
    }
  }

  /** Neither the root, nor what stands for trimmed frames. @param {number} node */
  isFunction(node) {
    return node > ROOT && !this.rows[node].other;
  }

  /** Whether one path runs through both, so that a zoom to either shows the other. @param {number} a @param {number} b */
  inLine(a, b) {
    return a < this.end[b] && b < this.end[a];
  }

  /** @param {number} node */
  children(node) {
    const children = [];
    for (let child = node + 1; child < this.end[node]; child = this.end[child])
      children.push(child);
    return children;
  }

  /** From the root down to `node`. @param {number} node */
  path(node) {
    const path = [];
    for (; node !== NO_NODE; node = this.parent[node]) path.push(node);
    return path.reverse();
  }

  /** Names a node in a way that outlasts this tree. @param {number} node */
  address(node) {
    return this.path(node)
      .slice(1)
      .map((step) => stepOf(this.rows[step]))
      .join("");
  }

  /** The deepest node along an address that this tree has. @param {string} address */
  find(address) {
    let node = ROOT;
    for (let at = 0; at < address.length; at += STEP_LENGTH) {
      const step = address.slice(at, at + STEP_LENGTH);
      const child = this.children(node).find((each) => stepOf(this.rows[each]) === step);
      if (child === undefined) break;
      node = child;
    }
    return node;
  }

  /** @param {string} name */
  nodesNamed(name) {
    return this.#byName.get(name) ?? [];
  }

  /** In pre-order. @param {(name: string) => boolean} test */
  nodesWhere(test) {
    return [...this.#byName]
      .flatMap(([name, nodes]) => (test(name) ? nodes : []))
      .sort((a, b) => a - b);
  }

  /** Those that are not below another of them. @param {number[]} nodes In pre-order. */
  outermost(nodes) {
    let covered = 0;
    return nodes.filter((node) => {
      if (node < covered) return false;
      covered = this.end[node];
      return true;
    });
  }

  /** Each side's cost under any of the nodes, a stack counting once. @param {number[]} nodes */
  totalsUnder(nodes) {
    const outermost = this.outermost(nodes);
    return SIDES.map((side) =>
      outermost.reduce((sum, node) => sum + shownTotals(this.rows[node])[side], 0),
    );
  }

  /** Each side's self cost, on the basis of its total. @param {number} node */
  shownSelves(node) {
    const row = this.rows[node];
    const callees = this.children(node).map((child) => this.rows[child]);
    return SIDES.map((side) => {
      if (!selfOf(row, side)) return 0;
      const total = shownTotals(row)[side];
      // `only` drops callees, and then the node's own weight has to do.
      if (this.#thinned) return (selfOf(row, side) * total) / (totalOf(row, side) || Infinity);
      return callees.reduce((rest, callee) => rest - shownTotals(callee)[side], total);
    });
  }

  /**
   * Widths add up sizes without their signs, so negative costs show and children always fit.
   * @param {number[]} weights How much each side's cost counts.
   * @returns {Layout}
   */
  layout(weights) {
    const width = new Float64Array(this.size);
    for (let node = this.size - 1; node >= ROOT; node--) {
      const selves = this.shownSelves(node);
      for (const side of SIDES) width[node] += weights[side] * Math.abs(selves[side]);
      if (node > ROOT) width[this.parent[node]] += width[node];
    }
    const offset = new Float64Array(this.size);
    const used = new Float64Array(this.size);
    for (let node = 1; node < this.size; node++) {
      const parent = this.parent[node];
      offset[node] = offset[parent] + used[parent];
      used[parent] += width[node];
    }
    return { offset, width };
  }

  /**
   * A copy in which `node` has the descendants that it has in `finer`.
   * @param {number} node @param {CallTree} finer
   */
  graft(node, finer) {
    const twin = finer.find(this.address(node));
    if (finer.depth[twin] !== this.depth[node]) return this;
    const below = finer.rows.slice(twin + 1, finer.end[twin]);
    if (below.length <= this.end[node] - node - 1) return this;
    return new CallTree(
      this.rows.slice(0, node + 1).concat(below, this.rows.slice(this.end[node])),
    );
  }
}
