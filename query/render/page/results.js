// Reads one set and a diff alike.

/** @import { ProfileSet, Result, Row, Side } from "./types.js" */

export const SIDE_NAMES = ["Baseline", "Comparison"];
export const SIDE_LETTERS = ["A", "B"];

/** @type {Side[]} */
export const SIDES = [0, 1];

/** @param {Result} result */
export const isDiff = (result) => Boolean(result.baseline);

/** @param {Result} result @returns {Side[]} */
export const sidesOf = (result) => (isDiff(result) ? SIDES : [0]);

/** @param {Result} result @param {Side} side */
export const setOf = (result, side) =>
  /** @type {ProfileSet} */ (result.set ?? (side ? result.new : result.baseline));

/** @param {Row} row @param {Side} side @returns {number} */
export const totalOf = (row, side) =>
  (side ? row.new_total : (row.baseline_total ?? row.total)) ?? 0;

/** @param {Row} row @param {Side} side @returns {number} */
export const selfOf = (row, side) => (side ? row.new_self : (row.baseline_self ?? row.self)) ?? 0;

/**
 * Both sides of a diff's row as they were compared, so that they differ by its `delta`: the new
 * side is scaled, and under `within` both are reweighted. ../common/rows.c does the same.
 * @param {Row} row @param {typeof totalOf} costOf The cost that the row compares.
 */
export function comparedCosts(row, costOf) {
  const { delta, relative } = row;
  const recorded = costOf(row, 0);
  const size = relative === null ? 0 : Math.abs(relative ? delta / relative : recorded);
  const baseline = recorded < 0 ? -size : size;
  return [baseline, Math.abs(baseline + delta) > 1e-9 * size ? baseline + delta : 0];
}

/** Each side's total as it is shown, in one set or a diff. @param {Row} row */
export const shownTotals = (row) =>
  "new_total" in row ? comparedCosts(row, totalOf) : [totalOf(row, 0), 0];

/** What was done to the comparison side's figures. @param {Result} result */
export const basisText = ({ compared = "as recorded" }) => `${SIDE_LETTERS[1]} ${compared}`;

/** As sentences say it. @param {string} verdict */
export const verdictWords = (verdict) =>
  ({ mismatch: "not comparable", comparison: "different services" })[verdict] ?? verdict;

/** A result has none where negative values cancel in its total. @param {Result} result */
export const hasShares = (result) => !Number.isNaN(shareOf(result, 0));

/**
 * An amount as a percentage of the whole selection, or baseline. NaN where there are no shares.
 * @param {Result} result @param {number} amount
 */
export function shareOf(result, amount) {
  const whole = setOf(result, 0).total;
  const key = isDiff(result) ? "baseline_percent" : "total_percent";
  return whole && result.rows[0]?.[key] !== null ? (100 * amount) / whole : NaN;
}

/** Whether any change could be weighed against noise. @param {Result} result */
export const isTested = (result) => result.rows.some((row) => typeof row.q === "number");

/**
 * Whether noise between runs was measured. With too few profiles, tests allow only for counting.
 * @param {Result} result
 */
export function isNoiseKnown(result) {
  return result.detectable_percent != null && isTested(result);
}

/**
 * The only side on which a row of a diff has any cost, or null.
 * @param {Row} row @returns {Side | null}
 */
export function onlySideOf(row) {
  const [before, after] = SIDES.map((side) => totalOf(row, side) !== 0 || selfOf(row, side) !== 0);
  return before === after ? null : before ? 0 : 1;
}

/**
 * What `each` gave for one value, as a result of its own; for an unknown value, the first.
 * @param {Result} result @param {string} value @returns {Result}
 */
export function partOf(result, value) {
  const part = result.each?.find((candidate) => candidate.value === value) ?? result.each?.[0];
  if (!part) return result;
  // The label's field comes first, under another name if the view has a field of that name.
  const [field] = Object.keys(result.rows[0] ?? {});
  const rows = result.rows.filter((row) => row[field] === part.value);
  return { ...result, ...part, rows };
}
