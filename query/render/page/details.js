// The drawer that shows one function: its callers and callees, and whatever else the page knows.

import { changeBadge, costColumns, nameColumn, sideColumns } from "./columns.js";
import { iconButton, messageOf, note, problem } from "./controls.js";
import { fill, h } from "./dom.js";
import { SIDE_LETTERS, comparedCosts, isDiff, selfOf, totalOf } from "./results.js";
import { Table } from "./table.js";
import { amountText, intervalText } from "./units.js";

/** @import { Child } from "./dom.js" */
/** @import { Subject } from "./graphs.js" */
/** @import { UrlState } from "./state.js" */
/** @import { Result, Row } from "./types.js" */

/**
 * @typedef {object} Details
 * @property {[title: string, content: Child | Promise<Child>][]} sections
 * @property {Promise<Child>} [source] Shown below the sections, if it gives anything.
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

/** A function's text may be missing for many a good reason, so that is no alarm. @param {Promise<Child>} source */
function sourceSection(source) {
  const element = h("section", { class: "source", "aria-label": "Source", hidden: true });
  source
    .catch((error) => note(`No source: ${messageOf(error)}.`))
    .then((child) => {
      fill(element, child);
      element.hidden = !child;
      const costliest = element.querySelector(".costliest");
      if (costliest instanceof HTMLElement)
        element.scrollTop = costliest.offsetTop - element.clientHeight / 2;
    });
  return element;
}

/** @param {Subject} subject @param {Row} row */
function costsText({ result, byTotal }, row) {
  const { unit } = result;
  if (!isDiff(result))
    return `self ${amountText(row.self, unit)} · total ${amountText(row.total, unit)}`;
  const costs = comparedCosts(row, byTotal ? totalOf : selfOf).map((cost) =>
    amountText(cost, unit),
  );
  const interval = row.q == null ? "" : ` · 95% interval ${intervalText(row.low, row.high, unit)}`;
  return `${byTotal ? "total" : "self"} ${costs.join(" → ")}${interval}`;
}

/** @param {UrlState} state @param {Subject} subject @param {Details} details */
export function drawer(state, subject, { sections, source, actions = [] }) {
  const row = subject.functions.get(state.get("function"));
  const close = () => state.set({ function: "" });
  return h(
    "aside",
    { class: "card drawer", "aria-label": "Function details" },
    h(
      "header",
      {},
      h("h3", { class: "name" }, state.get("function")),
      row && changeBadge(row),
      h("span", { class: "faint costs" }, row && costsText(subject, row)),
      actions,
      iconButton("close", "Close details", close),
    ),
    h(
      "div",
      { class: "sections" },
      sections.map(([title, content]) => section(title, content)),
    ),
    source && sourceSection(source),
  );
}
