// The columns in which each kind of result is shown.

import { isReal } from "./colour.js";
import { h, printable } from "./dom.js";
import {
  SIDE_LETTERS,
  SIDE_NAMES,
  SIDES,
  comparedCosts,
  hasShares,
  isDiff,
  isTested,
  onlySideOf,
  selfOf,
  shareOf,
  totalOf,
  verdictWords,
} from "./results.js";
import {
  NOTHING,
  amountText,
  deltaText,
  intervalText,
  numberText,
  percentText,
  relativeText,
  timeText,
} from "./units.js";

/** @import { Column } from "./table.js" */
/** @import { Result, Row, Side } from "./types.js" */

const SHORT_COMMIT = 10;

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

/** A row of `lines`. @param {Row} row */
export const placeText = ({ file, line }) =>
  file || line ? `${file ?? ""}:${line ?? "?"}` : "(no line recorded)";

/**
 * Each side's cost as it was compared, and the difference.
 * @param {Result} result @param {(row: Row, side: Side) => number} costOf @param {string[]} titles
 * @returns {Column[]}
 */
export function sideColumns({ unit }, costOf, titles) {
  /** @type {Column[]} */
  const sides = SIDES.map((side) => {
    /** @param {Row} row */
    const value = (row) => comparedCosts(row, costOf)[side];
    /** @param {Row} row */
    const cell = (row) => {
      const title = `${amountText(costOf(row, side), unit)} as recorded`;
      return h("span", { title }, amountText(value(row), unit));
    };
    return { key: side ? "new" : "baseline", title: titles[side], value, cell };
  });
  /** @param {Row} row */
  const cell = (row) => {
    const title = row.q != null && `95% interval ${intervalText(row.low, row.high, unit)}`;
    return h("span", { title }, deltaText(row.delta, unit));
  };
  return [...sides, { key: "delta", title: "Δ", help: "The comparison less the baseline", cell }];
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
    const share = shareOf(result, value(row));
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
  const name = result.view === "lines" ? nameColumn("Line", placeText) : nameColumn("Function");
  if (!isDiff(result)) {
    return [name, ...costColumns(result, selfOf, "Self"), ...costColumns(result, totalOf, "Total")];
  }
  return [
    name,
    ...sideColumns(result, byTotal ? totalOf : selfOf, SIDE_NAMES),
    ...(isTested(result) ? [intervalColumn(result), changeColumn()] : [rawColumn()]),
  ];
}

/** For a diff in which nothing was tested against noise. @returns {Column} */
const rawColumn = () => ({
  key: "relative",
  title: "Raw change",
  help: "Not tested against noise",
  cell: (row) => {
    const only = onlySideOf(row);
    const size =
      row.relative !== null ? relativeText(row.relative) : row.delta ? "from 0" : NOTHING;
    const text = only === null ? size : `only in ${SIDE_LETTERS[only]}`;
    return h("span", { class: isReal(row) ? `change ${row.change}` : "" }, text);
  },
});

/** @param {Result} result @returns {Column} */
const intervalColumn = ({ unit }) => ({
  key: "low",
  title: "95% interval",
  kind: "spare",
  help: "Where Δ probably lies, given the noise",
  cell: (row) =>
    row.q == null
      ? h("span", { class: "faint", title: "Not tested" }, NOTHING)
      : h("span", { class: isReal(row) ? "" : "faint" }, intervalText(row.low, row.high, unit)),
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
    return changeBadge(row, sized ? relativeText(row.relative).replace(/[+−]/, "") : "");
  },
});

/** How to show a field of any view, by its name. @param {string} key @param {any} value @param {Result} result */
function fieldText(key, value, { view, unit, kind }) {
  if (value === null) return NOTHING;
  if (value === "" && view === "sum") return "(none)";
  if (typeof value === "object") return labelsText(value);
  if (key === "kind" && view === "types") return value === "gauge" ? "mean" : "sum";
  if (key === "verdict") return verdictWords(value);
  if (key === "commit") return value.slice(0, SHORT_COMMIT);
  if (key === "delta") return deltaText(value, unit);
  if (typeof value !== "number")
    return key === "time" && /^\d{4}-.*Z$/.test(value) ? timeText(value) : String(value);
  if (key === "value") return amountText(value, unit) + (kind === "gauge" ? "" : "/s");
  if (key === "total") return amountText(value, unit);
  if (key.endsWith("percent")) return percentText(value);
  return key === "duration" ? amountText(value, "nanoseconds") : numberText(value);
}

/** @param {Record<string, string>} labels */
export const labelsText = (labels) =>
  Object.entries(labels)
    .map(([name, value]) => `${name}=${value}`)
    .join("  ");

/** The fields of a view that lists no functions. @param {Result} result @returns {Column[]} */
export function plainColumns(result) {
  const { rows, view } = result;
  /** @type {Record<string, string>} */
  const titles = { time: "time (UTC)", ...(view === "types" && { kind: "merged as" }) };
  const keys = Object.keys(rows[0] ?? {}).filter((key) => key !== "q" || view !== "changes");
  return keys.map((key) => {
    const numeric = rows.every((row) => row[key] === null || typeof row[key] === "number");
    return {
      key,
      title: titles[key] ?? key.replace(/_percent$/, " %"),
      kind: numeric ? undefined : "text",
      cell: (row) => fieldText(key, row[key], result),
    };
  });
}
