// The card that follows the pointer, and what it says about a frame.

import { isReal } from "./colour.js";
import { changeBadge } from "./columns.js";
import { sideTag } from "./controls.js";
import { fill, h } from "./dom.js";
import {
  SIDE_LETTERS,
  SIDE_NAMES,
  SIDES,
  basisText,
  comparedCosts,
  isDiff,
  onlySideOf,
  selfOf,
  shareOf,
  shownTotals,
  totalOf,
} from "./results.js";
import { amountText, deltaText, intervalText, percentText, relativeText } from "./units.js";

/** @import { Child } from "./dom.js" */
/** @import { Subject } from "./graphs.js" */
/** @import { Result, Row } from "./types.js" */

const GAP = 14;

export class Tooltip {
  element = h("div", { class: "tooltip", role: "tooltip", "aria-live": "polite", hidden: true });
  /** @type {unknown} */
  #subject;

  /**
   * @param {unknown} subject The content is made again only when this changes.
   * @param {() => Child[]} content @param {number} x @param {number} y
   */
  show(subject, content, x, y) {
    const { element } = this;
    if (element.hidden || subject !== this.#subject) fill(element, content());
    this.#subject = subject;
    element.hidden = false;
    const { offsetWidth: width, offsetHeight: height } = element;
    const left = Math.min(x + GAP, document.documentElement.clientWidth - width - GAP / 2);
    const top = y + GAP + height > innerHeight ? y - GAP - height : y + GAP;
    element.style.translate = `${Math.round(Math.max(0, left))}px ${Math.round(Math.max(0, top))}px`;
  }

  hide() {
    this.element.hidden = true;
  }
}

/** @param {Result} result @param {[title: string, costs: number[]][]} lines */
function figures(result, lines) {
  const { unit } = result;
  const diff = isDiff(result);
  const sides = SIDES.map((side) => h("th", {}, sideTag(side), SIDE_NAMES[side]));
  const body = lines.map(([title, [cost, after]]) => {
    const more = diff
      ? [amountText(after, unit), deltaText(after - cost, unit)]
      : [percentText(shareOf(result, cost))];
    const cells = [amountText(cost, unit), ...more].map((text) => h("td", {}, text));
    return h("tr", {}, h("th", {}, title), cells);
  });
  return h("table", {}, diff && h("tr", {}, h("td"), sides, h("th", {}, "Δ")), body);
}

/** A row's change, and how sure it is. @param {Result} result @param {Row} row @param {string} of */
function finding({ unit }, row, of) {
  const delta = deltaText(row.delta, unit);
  const size = row.relative === null ? delta : `${relativeText(row.relative)} (${delta})`;
  const certainty =
    row.q != null
      ? `95% interval ${intervalText(row.low, row.high, unit)}`
      : !isReal(row) && "Not tested against noise";
  return h(
    "div",
    { class: "finding" },
    h("strong", {}, size),
    ` ${of} `,
    changeBadge(row),
    h("div", { class: "faint" }, certainty),
  );
}

/** @param {Row | undefined} row @param {string} what */
function onlyLine(row, what) {
  const side = row ? onlySideOf(row) : null;
  return side !== null && h("div", {}, `This ${what} is only in ${SIDE_LETTERS[side]}.`);
}

/**
 * One call path; in a diff, after the figure that coloured it, and with its function everywhere.
 * @param {Subject} subject @param {number} node @param {Row} coloured The path's row, or the function's.
 * @returns {Child[]}
 */
export function describeFrame({ result, tree, functions, byTotal }, node, coloured) {
  const row = tree.rows[node];
  const name = [
    h("div", { class: "name" }, row.name),
    row.other && h("div", { class: "faint" }, "Small frames that were trimmed, added together."),
  ];
  /** @type {[string, number[]][]} */
  const lines = [
    ["Total", shownTotals(row)],
    ["Self", tree.shownSelves(node)],
  ];
  if (!isDiff(result)) return [...name, figures(result, lines)];

  const whole = tree.isFunction(node) ? functions.get(row.name) : undefined;
  const measure = byTotal ? "total" : "self";
  if (whole && (coloured === whole || tree.nodesNamed(row.name).length > 1))
    lines.push([`All paths, ${measure}`, comparedCosts(whole, byTotal ? totalOf : selfOf)]);
  return [
    ...name,
    finding(result, coloured, coloured === row ? "in total" : `${measure}, over all paths`),
    figures(result, lines),
    onlyLine(whole, "function") || onlyLine(row, "path"),
    h("div", { class: "faint" }, basisText(result)),
  ];
}
