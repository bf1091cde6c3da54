// Comparisons to offer when the Diff page has none to show.

import { button } from "../../query/render/page/controls.js";
import { fill, h } from "../../query/render/page/dom.js";
import { setOf } from "../../query/render/page/results.js";
import { percentText, timeText } from "../../query/render/page/units.js";
import { query } from "./data/api.js";
import { equalTo, rangeText } from "./data/statement.js";
import { filtersOf, valuesOf } from "./filters.js";
import { statementLink } from "./links.js";

/** @import { Child } from "../../query/render/page/dom.js" */
/** @import { Row } from "../../query/render/page/types.js" */
/** @import { Selector } from "./data/statement.js" */
/** @typedef {(selectors: Selector[]) => void} Compare */

export const MOST_CHANGES = 5;
const MOST_VALUES = 12;
const [SECOND, MINUTE, QUARTER, HOUR] = [1e3, 60e3, 900e3, 3600e3];

/** @param {Row} change */
const changeText = ({ name, before_percent, after_percent, time }) =>
  `${name}: ${percentText(before_percent)} → ${percentText(after_percent)} at ${timeText(time)} UTC`;

/** The rows of `changes`, for a chart. @param {Row[]} rows */
export const marksOf = (rows) =>
  Promise.all(
    rows.map(async (row) => ({
      time: Date.parse(row.time),
      text: changeText(row),
      href: await statementLink(row.statement),
    })),
  );

/** @param {{text: string, href: string}} mark */
export const markLink = ({ text, href }) =>
  h("a", { href, title: "Compare before and after" }, `◆ ${text}`);

/** An offer that fails to load is left out: the panels say what is wrong. @param {Promise<Child[]>} offers */
function line(offers, kind = "") {
  const element = h("div", { class: `chips ${kind}`, hidden: true });
  offers.then(
    (children) => {
      fill(element, children);
      element.hidden = !element.hasChildNodes();
    },
    () => element.remove(),
  );
  return element;
}

/** The whole seconds that hold a selector's profiles; NaN if it has none. @param {Selector} selector */
async function spanOf(selector) {
  const { from, to, profiles } = setOf(await query(`${selector} | profiles 1`), 0);
  const [first, last] = [from, to].map(
    (time) => Math.floor(Date.parse(time ?? "") / SECOND) * SECOND,
  );
  return profiles ? [first, selector.range.text ? last : last + SECOND] : [NaN, NaN];
}

/** What to set a selector against. @param {Selector} selector @param {Compare} compare */
export function offersFor(selector, compare) {
  /** @param {{label: string, value: string}} filter */
  const otherValues = async ({ label, value: present }) =>
    (await valuesOf(selector, label))
      .filter(({ value }) => value !== present)
      .slice(-MOST_VALUES)
      .map(({ value }) =>
        button(`${label} = ${value}`, () =>
          compare([selector, selector.with(equalTo(label, value))]),
        ),
      );
  const halves = async () => {
    const [from, to] = await spanOf(selector);
    // A round time keeps one round of a fleet's profiles together.
    const unit = [HOUR, MINUTE].find((size) => 10 * size <= to - from) ?? SECOND;
    const middle = Math.round((from + to) / 2 / unit) * unit;
    if (!(from < middle && middle < to)) return [];
    const sides = [rangeText(from, middle), rangeText(middle, to)].map((range) =>
      selector.withRange(range),
    );
    return [
      button("The first half of the time, against the second", () => compare(sides), {
        icon: "clock",
      }),
    ];
  };
  const steps = async () => {
    const { rows } = await query(`${selector} | changes ${MOST_CHANGES}`);
    return (await marksOf(rows)).map(markLink);
  };
  const filters = filtersOf(selector).filter(({ label }) => label !== "id");
  return [
    ...filters.map((filter) => line(otherValues(filter))),
    line(halves()),
    line(steps(), "steps"),
  ];
}

/**
 * Auto-select's ranges, for profiles that have stopped coming.
 * @param {Selector[]} selectors @param {Compare} compare
 */
export function newestOffer(selectors, compare) {
  const offer = async () => {
    const [baseline, comparison] = await Promise.all(
      selectors.map((selector) => spanOf(selector.withRange(""))),
    );
    const end = comparison[1];
    if (!(end < Date.now() - QUARTER && baseline[0] < end - HOUR)) return [];
    const sides = [end - HOUR, end].map((to, side) =>
      selectors[side].withRange(rangeText(to - QUARTER, to)),
    );
    return [
      button(
        `Count back from the end of the data, ${timeText(end - SECOND)} UTC`,
        () => compare(sides),
        { kind: "primary" },
      ),
    ];
  };
  return line(offer());
}
