// Other views of a tree, for the exported file, which has no server to ask. None of it is tested
// against noise, since the replicates are not in the file.

import { SIDES, isDiff, setOf, shareOf } from "./results.js";
import { NO_NODE, ROOT } from "./tree.js";

/** @import { CallTree } from "./tree.js" */
/** @import { Result, Row } from "./types.js" */

// Turning a tree over multiplies its nodes by its depth. What is under this share is trimmed.
const SMALLEST_SHARE = 1e-4;

/**
 * The costs are as they were compared, and so is every amount of the row.
 * @param {Result} result @param {string} name @param {number[]} self @param {number[]} total
 * @returns {Row}
 */
function rowOf(result, name, self, total) {
  if (!isDiff(result))
    return { name, self: self[0], total: total[0], total_percent: shareOf(result, total[0]) };
  const delta = total[1] - total[0];
  return {
    name,
    baseline_self: self[0],
    baseline_total: total[0],
    new_self: self[1],
    new_total: total[1],
    delta,
    relative: total[0] ? delta / Math.abs(total[0]) : null,
  };
}

/**
 * Sorted by key.
 * @template T
 * @param {T[]} items @param {(item: T) => string} keyOf
 */
function grouped(items, keyOf) {
  /** @type {Map<string, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups].sort(([a], [b]) => (a < b ? -1 : 1));
}

/**
 * The callers or callees of a function, the costliest first.
 * @param {Result} result @param {CallTree} tree @param {string} name
 * @param {"callers" | "callees"} which
 */
export function neighbours(result, tree, name, which) {
  const nodes = tree.nodesNamed(name);
  const calls = which === "callers" ? nodes : nodes.flatMap((node) => tree.children(node));
  calls.sort((a, b) => a - b);
  /** @param {number} call */
  const neighbourOf = (call) => tree.rows[which === "callers" ? tree.parent[call] : call].name;
  return grouped(calls, neighbourOf)
    .map(([neighbour, group]) => ({ neighbour, total: tree.totalsUnder(group) }))
    .sort((a, b) => b.total[0] + b.total[1] - a.total[0] - a.total[1])
    .map(({ neighbour, total }) => rowOf(result, neighbour, [0, 0], total));
}

/** @typedef {{leaf: number, next: number}} Stack Read from its leaf up as far as `next`. */

/**
 * The rows of the tree turned leaf first. A path's cost is part of its leaf's self cost, so it
 * takes the kind of change that was found for that.
 * @param {Result} result @param {CallTree} tree @param {Map<string, Row>} functions
 */
export function inverted(result, tree, functions) {
  const whole = Math.abs(setOf(result, 0).total ?? 0);
  const selves = tree.rows.map((_, node) => tree.shownSelves(node));
  /** @param {Stack[]} stacks */
  const costOf = (stacks) =>
    SIDES.map((side) => stacks.reduce((sum, { leaf }) => sum + selves[leaf][side], 0));
  /** @param {Stack[]} stacks */
  const isSmall = (stacks) =>
    costOf(stacks).every((cost) => Math.abs(cost) < SMALLEST_SHARE * whole);

  const all = tree.rows
    .map((_, node) => ({ leaf: node, next: node }))
    .filter((stack) => costOf([stack]).some(Boolean));
  const pending = [{ name: tree.rows[ROOT].name, depth: 0, other: false, stacks: all }];
  const rows = [];
  for (let item = pending.pop(); item; item = pending.pop()) {
    const { name, depth, other, stacks } = item;
    const ended = other ? stacks : stacks.filter(({ next }) => next === ROOT || next === NO_NODE);
    const leaf = depth > 0 && !other ? functions.get(tree.rows[stacks[0].leaf].name) : undefined;
    const row = rowOf(result, name, costOf(ended), costOf(stacks));
    const tested = depth === 1 && leaf ? { low: leaf.low, high: leaf.high, q: leaf.q } : {};
    rows.push({ ...row, ...tested, depth, other, change: leaf?.change ?? "none" });
    if (other) continue;

    const going = stacks.filter(({ next }) => next > ROOT);
    const children = [];
    let rest = going.filter(({ next }) => !tree.isFunction(next));
    const named = going.filter(({ next }) => tree.isFunction(next));
    for (const [caller, group] of grouped(named, ({ next }) => tree.rows[next].name)) {
      for (const stack of group) stack.next = tree.parent[stack.next];
      if (isSmall(group)) rest = rest.concat(group);
      else children.push({ name: caller, depth: depth + 1, other: false, stacks: group });
    }
    if (rest.length)
      children.push({ name: "(other)", depth: depth + 1, other: true, stacks: rest });
    for (const child of children.reverse()) pending.push(child);
  }
  return rows;
}
