// The card that follows the pointer, and what it says about a frame.

import { isReal } from "./colour.js";
import { changeBadge } from "./columns.js";
import { sideTag } from "./controls.js";
import { fill, h } from "./dom.js";
import {
  SIDE_LETTERS,
  SIDE_NAMES,
  SIDES,
  isDiff,
  onlySideOf,
  selfOf,
  shareOf,
  totalOf,
} from "./results.js";
import {
  amountText,
  deltaText,
  intervalText,
  percentText,
  pointsText,
  qText,
  relativeText,
} from "./units.js";

/** @import { Child } from "./dom.js" */
/** @import { Result, Row, Side } from "./types.js" */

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

/**
 * @param {Result} result
 * @param {[title: string, row: Row, costOf: (row: Row, side: Side) => number][]} lines
 */
function figures(result, lines) {
  const diff = isDiff(result);
  const head = h(
    "tr",
    {},
    h("td"),
    SIDES.map((side) => h("th", { colspan: 2 }, sideTag(side), SIDE_NAMES[side])),
    h("th", {}, "Δ points"),
  );
  const body = lines.map(([title, row, costOf]) => {
    const shares = SIDES.map((side) => shareOf(result, side, costOf(row, side)));
    const cells = (diff ? SIDES : SIDES.slice(0, 1)).flatMap((side) => [
      h("td", {}, amountText(costOf(row, side), result.unit)),
      h("td", { class: "faint" }, percentText(shares[side])),
    ]);
    const points = diff && h("td", {}, pointsText(shares[1] - shares[0]));
    return h("tr", {}, h("th", {}, title), cells, points);
  });
  return h("table", {}, diff && head, body);
}

/** A row's change, and how sure it is. @param {Result} result @param {Row} row @param {string} of */
function finding(result, row, of) {
  const relative = row.relative == null ? "" : ` (${relativeText(row.relative)})`;
  const certainty =
    row.q != null
      ? `95% interval ${intervalText(row.low, row.high, result.unit)}, ${qText(row.q)}`
      : !isReal(row) && "Not tested against noise";
  return h(
    "div",
    { class: "finding" },
    changeBadge(row),
    h("strong", {}, `${of} ${deltaText(row.delta ?? 0, result.unit)}${relative}`),
    h("div", { class: "faint" }, certainty),
  );
}

/** @param {Row} row @param {string} what */
function onlyLine(row, what) {
  const side = onlySideOf(row);
  return side !== null && h("div", {}, `This ${what} is only in ${SIDE_LETTERS[side]}.`);
}

/** One call path. @param {Result} result @param {Row} row @returns {Child[]} */
export function describePath(result, row) {
  const diff = isDiff(result);
  return [
    h("div", { class: "name" }, row.name),
    row.other && h("div", { class: "faint" }, "Small frames that were trimmed, added together."),
    figures(result, [
      ["Total", row, totalOf],
      ["Self", row, selfOf],
    ]),
    diff && finding(result, row, "Total"),
    diff && onlyLine(row, "path"),
  ];
}

/**
 * A function wherever it is called, and the one path to it that is pointed at.
 * @param {Result} result @param {Row} path @param {Row} whole @param {boolean} byTotal
 * @returns {Child[]}
 */
export function describeFunction(result, path, whole, byTotal) {
  return [
    h("div", { class: "name" }, path.name),
    figures(result, [
      ["Self", whole, selfOf],
      ["Total", whole, totalOf],
      ["This path", path, totalOf],
    ]),
    finding(result, whole, byTotal ? "Total" : "Self"),
    onlyLine(whole, "function") || onlyLine(path, "path"),
  ];
}
