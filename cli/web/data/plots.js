// A `series` result, as a chart takes it.

import { amountText, numberText } from "../../../query/render/page/units.js";

/** @import { Result } from "../../../query/render/page/types.js" */

/**
 * Times are milliseconds.
 * @typedef {object} Plot
 * @property {{time: number, value: number}[]} bars
 * @property {number} step
 * @property {number} from
 * @property {number} to
 * @property {(value: number) => string} format
 * @property {number} [highest] To share a scale with another chart.
 * @property {[from: number, to: number]} [selected]
 */

/**
 * A `series` result as bars, over the time that they cover.
 * @param {Result} series @param {string} field
 * @param {Plot["format"]} format @returns {Plot | null}
 */
export function plotOf(series, field, format) {
  const step = (series.step ?? 0) / 1e6;
  const bars = series.rows
    .filter((row) => row.profiles)
    .map((row) => ({ time: Date.parse(row.time), value: row[field] ?? 0 }));
  if (!bars.length) return null;
  return { bars, step, format, from: bars[0].time, to: bars[bars.length - 1].time + step };
}

/** A value of `series`. @param {number} value @param {Result} series */
function rateText(value, { type, unit, kind }) {
  if (kind === "gauge") return amountText(value, unit);
  const cores = type === "cpu" && unit === "nanoseconds";
  if (!cores) return `${amountText(value, unit)}/s`;
  const count = numberText(value / 1e9);
  return `${count} ${count === "1" ? "core" : "cores"}`;
}

/** Totals stand in for rates where the time that was profiled is unknown. @param {Result} series */
export function costPlot(series) {
  return series.rows.some((row) => row.value !== null)
    ? plotOf(series, "value", (value) => rateText(value, series))
    : plotOf(series, "total", (total) => amountText(total, series.unit));
}
