// The drawer that shows one function: its callers and callees, and whatever else the page knows.

import { changeBadge, costColumns, nameColumn, sideColumns } from "./columns.js";
import { iconButton, messageOf, note, problem } from "./controls.js";
import { fill, h } from "./dom.js";
import { SIDE_LETTERS, isDiff, selfOf, sidesOf, totalOf } from "./results.js";
import { Table } from "./table.js";
import { amountText } from "./units.js";

/** @import { Child } from "./dom.js" */
/** @import { UrlState } from "./state.js" */
/** @import { Result, Row } from "./types.js" */

/**
 * @typedef {object} Details
 * @property {[title: string, content: Child | Promise<Child>][]} sections
 * @property {Child[]} [actions]
 */

/**
 * A short table of totals.
 * @param {Result} result @param {string} title @param {Row[]} rows
 * @param {{textOf?: (row: Row) => string, choose?: (row: Row) => void}} options
 */
export function detailTable(result, title, rows, { textOf, choose }) {
  if (!rows.length) return note("None.");
  const figures = isDiff(result)
    ? sideColumns(result, totalOf, SIDE_LETTERS)
    : costColumns(result, totalOf, "Total");
  return new Table(title, { choose }).show([nameColumn("", textOf), ...figures], rows).element;
}

/** @param {string} title @param {Child | Promise<Child>} content */
function section(title, content) {
  const body = h("div", {}, note("Loading…"));
  Promise.resolve(content).then(
    (child) => fill(body, child),
    (error) => fill(body, problem(messageOf(error))),
  );
  return h("section", { "aria-label": title }, h("h4", {}, title), body);
}

/** @param {Result} result @param {Row} row */
function costsText(result, row) {
  /** @param {typeof selfOf} costOf */
  const costs = (costOf) =>
    sidesOf(result)
      .map((side) => amountText(costOf(row, side), result.unit))
      .join(" → ");
  return `self ${costs(selfOf)} · total ${costs(totalOf)}`;
}

/**
 * @param {UrlState} state @param {Result} result @param {Row | undefined} row Of `top`.
 * @param {Details} details
 */
export function drawer(state, result, row, { sections, actions = [] }) {
  const close = () => state.set({ function: "" });
  return h(
    "aside",
    {
      class: "card drawer",
      "aria-label": "Function details",
      onkeydown: (event) => event.key === "Escape" && close(),
    },
    h(
      "header",
      {},
      h("h3", { class: "name" }, state.get("function")),
      row && changeBadge(row),
      h("span", { class: "faint grow" }, row && costsText(result, row)),
      actions,
      iconButton("close", "Close details", close),
    ),
    h(
      "div",
      { class: "sections" },
      sections.map(([title, content]) => section(title, content)),
    ),
  );
}
