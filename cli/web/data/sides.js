// The profiles that a page is about: which they are, and their list and chart for each side.

import { setOf, sidesOf } from "../../../query/render/page/results.js";
import { ApiError, query, refusal } from "./api.js";
import { costPlot } from "./plots.js";
import { parse, piped, rangeText, sourceText } from "./statement.js";

/** @import { ProfileSet, Result, Row, Side } from "../../../query/render/page/types.js" */
/** @import { Plot } from "./plots.js" */
/** @import { Selector } from "./statement.js" */

/**
 * @typedef {object} Pin A side, as it was when the page first looked.
 * @property {string} text Its selector with a fixed range, which newer profiles are not in.
 * @property {ProfileSet} set What the selector came to.
 * @property {Selector | null} ranged The selector, if it had a range of its own.
 */

/**
 * @typedef {object} Listed
 * @property {Result} listing Whose `side` is the profiles that are merged.
 * @property {Side} side
 * @property {Row[]} rows The newest of them; all, if they are a sample.
 * @property {number} matching How many there are to take a sample of.
 */

const MOST_PROFILES = 200;
// A profile is dated by its start and sent after its end, so a range this recent may still fill.
const SETTLING_MILLISECONDS = 10 * 60e3;
// The chart goes this many times the range's length beyond each end, so that it can be widened.
const CONTEXT = 4;

/** @param {string[]} selectors @param {AbortSignal} [signal] */
export const list = (selectors, signal) =>
  query(`${sourceText(selectors)} | profiles ${MOST_PROFILES}`, signal);

/** @param {Result} listing @param {Side} side */
const rowsOf = ({ rows }, side) => rows.filter((row) => (row.side === "new") === Boolean(side));

/** How many profiles each side has, as "10,12". @param {Result} result */
export const countsOf = (result) =>
  sidesOf(result)
    .map((side) => setOf(result, side).profiles)
    .join();

/** Whether two results are of the same profiles. @param {Result} a @param {Result} b */
export const agree = (a, b) =>
  countsOf(a) === countsOf(b) &&
  sidesOf(a).every((side) => setOf(a, side).total === setOf(b, side).total);

/** @param {Result} listing @param {Side} side @returns {Promise<Pin>} */
export async function pin(listing, side) {
  const set = setOf(listing, side);
  const { selector } = await parse(set.selector);
  const ranged = selector?.range.text ? selector : null;
  const [newest] = rowsOf(listing, side);
  if (!selector || !newest || !set.from || !set.to) return { text: set.selector, set, ranged };
  const end = Date.parse(newest.time) + 1;
  const settled = Date.parse(set.to) < Math.max(end, Date.now() - SETTLING_MILLISECONDS);
  const start = ranged ? set.from : Math.floor(Date.parse(set.from) / 1000) * 1000;
  const fixed = ranged && settled ? selector : selector.withRange(rangeText(start, end));
  return { text: String(fixed), set, ranged };
}

/**
 * @param {Result} all Of every side. @param {Side} side @param {Pin} pin @param {string} sample
 * @param {AbortSignal} signal @returns {Promise<Listed>}
 */
export async function listed(all, side, { text }, sample, signal) {
  const matching = setOf(all, side).profiles;
  if (!sample) return { listing: all, side, rows: rowsOf(all, side), matching };
  const listing = await query(`${text} | sample ${sample} | profiles`, signal);
  return { listing, side: 0, rows: listing.rows, matching };
}

/**
 * A range and some time before and after it; null if there are no profiles there.
 * @param {Selector} selector @param {ProfileSet} set @param {AbortSignal} signal
 */
async function widened(selector, set, signal) {
  const [from, to] = [set.from, set.to].map((time) => Date.parse(time ?? ""));
  const margin = CONTEXT * (to - from);
  const end = Math.max(to, Math.min(to + margin, Date.now()));
  const around = String(selector.withRange(rangeText(Math.max(0, from - margin), end)));
  return set.profiles || (await query(`${around} | profiles 1`, signal)).rows.length
    ? around
    : null;
}

/**
 * The profiles that are merged, and in grey those around their range; or why there is no chart.
 * @param {Pin} pin @param {string} sample @param {number} profiles @param {AbortSignal} signal
 * @returns {Promise<Plot | string>}
 */
export async function charted({ text, set, ranged }, sample, profiles, signal) {
  const own = profiles ? piped([text, sample && `sample ${sample}`]) : null;
  const source = ranged && !(sample && own) ? await widened(ranged, set, signal) : own;
  const series = source && (await query(`${source} | series`, signal).catch(refusal));
  if (series instanceof ApiError) return "No chart";
  const plot = series && costPlot(series);
  if (!plot) return ranged ? "No profiles at or near this time" : "No profiles";
  if (!ranged) return plot;
  const { selector } = await parse(text);
  const from = Date.parse(set.from ?? "");
  const to = Date.parse(selector?.range.end || (set.to ?? ""));
  return {
    ...plot,
    selected: [from, to],
    from: Math.min(from, plot.from),
    to: Math.max(to, plot.to),
  };
}
