// The columns in which each kind of result is shown.

import { isReal } from "./colour.js";
import { h, printable } from "./dom.js";
import {
  SIDE_LETTERS,
  SIDE_NAMES,
  SIDES,
  hasShares,
  isDiff,
  isTested,
  onlySideOf,
  selfOf,
  shareOf,
  totalOf,
} from "./results.js";
import {
  NOTHING,
  amountText,
  deltaText,
  intervalText,
  numberText,
  percentText,
  pointsText,
  qText,
  relativeText,
  timeText,
} from "./units.js";

/** @import { Column } from "./table.js" */
/** @import { Result, Row, Side } from "./types.js" */

/** @type {Record<string, string>} */
const CHANGE_MARKS = { grew: "▲", new: "+", moved: "↔", gone: "−", shrank: "▼" };

/** @param {Row} row @param {string} [figure] */
export function changeBadge(row, figure = "") {
  if (!isReal(row)) {
    const text = row.q == null ? "" : "no clear change";
    return text && h("span", { class: "change none" }, text);
  }
  const text = `${CHANGE_MARKS[row.change]} ${row.change} ${figure}`.trim();
  return h("span", { class: `change ${row.change}` }, text);
}

/** Where room is short, the start of a name is what goes. @param {string} name */
const nameCell = (name) => h("span", { title: printable(name) }, h("bdi", {}, name));

/** @param {string} title @param {(row: Row) => string} textOf @returns {Column} */
export const nameColumn = (title, textOf = (row) => row.name) => ({
  key: "name",
  title,
  kind: "name",
  cell: (row) => nameCell(textOf(row)),
});

/**
 * Each side's share, and the difference; or where there are no shares, each side's amount.
 * @param {Result} result @param {(row: Row, side: Side) => number} costOf @param {string[]} titles
 * @returns {Column[]}
 */
export function sideColumns(result, costOf, titles) {
  const shared = hasShares(result);
  /** @param {Row} row @param {Side} side */
  const share = (row, side) => shareOf(result, side, costOf(row, side));
  /** @param {Row} row */
  const points = (row) => share(row, 1) - share(row, 0);
  /** @type {Column[]} */
  const sides = SIDES.map((side) => ({
    key: side ? "new" : "baseline",
    title: titles[side] + (shared ? " %" : ""),
    value: (row) => costOf(row, side),
    cell: (row) => {
      const cost = costOf(row, side);
      const amount = amountText(cost, result.unit);
      if (!shared) return amount;
      return h("span", { title: amount }, cost ? percentText(share(row, side)) : NOTHING);
    },
  }));
  if (!shared) return sides;
  const help = "The difference of the two shares, in percentage points";
  return [
    ...sides,
    { key: "points", title: "Δ pts", help, value: points, cell: (row) => pointsText(points(row)) },
  ];
}

/**
 * An amount and its share, in one set.
 * @param {Result} result @param {(row: Row, side: Side) => number} costOf @param {string} title
 * @returns {Column[]}
 */
export function costColumns(result, costOf, title) {
  /** @param {Row} row */
  const value = (row) => costOf(row, 0);
  /** @param {Row} row */
  const meter = (row) => {
    const share = shareOf(result, 0, value(row));
    const element = h("span", { class: "meter" }, percentText(share));
    element.style.setProperty("--share", `${Math.min(100, Math.abs(share))}%`);
    return element;
  };
  const key = title.toLowerCase();
  /** @type {Column} */
  const amount = { key, title, value, cell: (row) => amountText(value(row), result.unit) };
  if (!hasShares(result)) return [amount];
  return [amount, { key: `${key}_percent`, title: `${title} %`, value, cell: meter }];
}

/** @param {Result} result @param {boolean} byTotal @returns {Column[]} */
export function functionColumns(result, byTotal) {
  const name = nameColumn("Function");
  if (!isDiff(result)) {
    return [name, ...costColumns(result, selfOf, "Self"), ...costColumns(result, totalOf, "Total")];
  }
  return [
    name,
    ...sideColumns(result, byTotal ? totalOf : selfOf, SIDE_NAMES),
    ...(isTested(result) ? [intervalColumn(result), changeColumn()] : rawColumns(result)),
  ];
}

/** For a diff in which nothing was tested against noise. @param {Result} result @returns {Column[]} */
const rawColumns = ({ unit }) => [
  {
    key: "delta",
    title: "Δ cost",
    help: "After scaling",
    cell: (row) => deltaText(row.delta ?? 0, unit),
  },
  {
    key: "relative",
    title: "Raw change",
    help: "Not tested against noise",
    cell: (row) => {
      const only = onlySideOf(row);
      const text =
        only !== null
          ? `only in ${SIDE_LETTERS[only]}`
          : row.relative != null
            ? relativeText(row.relative)
            : row.delta
              ? "from 0"
              : NOTHING;
      return h("span", { class: isReal(row) ? `change ${row.change}` : "" }, text);
    },
  },
];

/** @param {Result} result @returns {Column} */
const intervalColumn = ({ unit }) => ({
  key: "delta",
  title: "95% interval",
  help: "Of the change in cost, after scaling",
  cell: (row) => {
    const change = deltaText(row.delta ?? 0, unit);
    if (row.q == null)
      return h("span", { class: "faint", title: `${change}, not tested` }, NOTHING);
    const title = `${change}, ${qText(row.q)}`;
    return h(
      "span",
      { class: isReal(row) ? "" : "faint", title },
      intervalText(row.low, row.high, unit),
    );
  },
});

/** @returns {Column} */
const changeColumn = () => ({
  key: "change",
  title: "Change",
  kind: "text",
  value: (row) => (isReal(row) ? Object.keys(CHANGE_MARKS).indexOf(row.change) : null),
  cell: (row) => {
    if (!isReal(row))
      return h("span", { class: "faint", title: "Within noise, or under the floor" }, "none");
    const sized = (row.change === "grew" || row.change === "shrank") && row.relative != null;
    return changeBadge(row, sized ? relativeText(row.relative).slice(1) : "");
  },
});

/** How to show a field of any view, by its name. @param {string} key @param {any} value @param {string} unit */
function fieldText(key, value, unit) {
  if (value === null) return NOTHING;
  if (typeof value === "object") return labelsText(value);
  if (typeof value !== "number")
    return key === "time" && /^\d{4}-.*Z$/.test(value) ? timeText(value) : String(value);
  if (/(self|total|^value)$/.test(key)) return amountText(value, unit);
  if (/^(delta|low|high)$/.test(key)) return deltaText(value, unit);
  if (key.endsWith("percent")) return percentText(value);
  if (key === "delta_points") return pointsText(value);
  if (key === "relative") return relativeText(value);
  if (key === "duration") return amountText(value, "nanoseconds");
  if (key === "q") return value < 0.001 ? "<0.001" : value.toPrecision(2);
  return key === "line" ? String(value) : numberText(value);
}

/** @param {Record<string, string>} labels */
export const labelsText = (labels) =>
  Object.entries(labels)
    .map(([name, value]) => `${name}=${value}`)
    .join("  ");

/** Every field of any view, under its own name. @param {Result} result @returns {Column[]} */
export function plainColumns({ rows, unit }) {
  return Object.keys(rows[0] ?? {}).map((key) => {
    const numeric = rows.every((row) => row[key] === null || typeof row[key] === "number");
    return {
      key,
      title: key === "time" ? "time (UTC)" : key,
      kind: numeric ? undefined : "text",
      cell: (row) => (key === "change" && changeBadge(row)) || fieldText(key, row[key], unit),
    };
  });
}
