// Puts a page's question to the server, about profiles that stay the same while more arrive.

import { setOf, sidesOf } from "../../query/render/page/results.js";
import { query } from "./api.js";
import { isView, parse, piped, rangeText } from "./statement.js";

/** @import { ProfileSet, Result } from "../../query/render/page/types.js" */
/** @import { Stage } from "./statement.js" */

/**
 * @typedef {object} Question
 * @property {string[]} selectors One, or a diff's two.
 * @property {Stage[]} stages
 */

/**
 * @typedef {object} Answer
 * @property {Question} question With its times pinned, so that follow-ups see the same profiles.
 * @property {Result} result A tree, unless the stages end in a view that has no graph.
 * @property {Result} table
 * @property {boolean} inverted
 * @property {boolean} byTotal
 */

export const MOST_FUNCTIONS = 20000;
const TREE = { name: "tree", text: "tree" };
// A profile is dated by its start and sent after its end, so a range this recent may still fill.
const SETTLING_MILLISECONDS = 10 * 60e3;

/** @param {string[]} selectors */
export const sourceText = (selectors) =>
  selectors.length > 1 ? `diff ${selectors.join(" vs ")}` : selectors[0];

/** @param {Question} question @param {...(string | Stage)} more */
export const statementOf = ({ selectors, stages }, ...more) =>
  piped([sourceText(selectors), ...stages, ...more]);

/** @param {Question} question @param {(stage: Stage) => boolean} unwanted @returns {Question} */
export const without = (question, unwanted) => ({
  ...question,
  stages: question.stages.filter((stage) => !unwanted(stage)),
});

/** `only` is for the function table. @param {Question} question */
export const unfiltered = (question) =>
  without(question, (stage) => isView(stage) || stage.name === "only");

/** @param {Question} question */
export const asksByTotal = ({ stages }) =>
  stages.some((stage) => stage.name === "top" && stage.arguments?.at(-1) === "total");

/** How many profiles each side has, as "10,12". @param {Result} result */
export const countsOf = (result) =>
  sidesOf(result)
    .map((side) => setOf(result, side).profiles)
    .join();

/** @param {Result} a @param {Result} b */
const agree = (a, b) =>
  countsOf(a) === countsOf(b) &&
  sidesOf(a).every((side) => setOf(a, side).total === setOf(b, side).total);

/**
 * A set's selector with a fixed range, which leaves out whatever starts after its newest profile.
 * @param {ProfileSet} set @param {string | undefined} newest That profile's time.
 */
async function pinned({ selector: text, from, to }, newest) {
  const { selector } = await parse(text);
  if (!selector || !newest || !from || !to) return text;
  const end = Date.parse(newest) + 1;
  const settled = Date.parse(to) < Math.max(end, Date.now() - SETTLING_MILLISECONDS);
  if (selector.range.text && settled) return text;
  const start = selector.range.text ? from : Math.floor(Date.parse(from) / 1000) * 1000;
  return String(selector.withRange(rangeText(start, end)));
}

/** @param {Question} question @param {AbortSignal} signal @returns {Promise<Question>} */
async function withTimesPinned(question, signal) {
  const listing = await query(`${sourceText(question.selectors)} | profiles 1`, signal);
  const selectors = sidesOf(listing).map((side) => {
    const newest = listing.rows.find((row) => (row.side === "new") === Boolean(side));
    return pinned(setOf(listing, side), newest?.time);
  });
  return { ...question, selectors: await Promise.all(selectors) };
}

/**
 * @param {Question} asked @param {{inverted: boolean, byTotal: boolean}} options
 * @param {AbortSignal} signal @returns {Promise<Answer>}
 */
export async function answer(asked, { inverted, byTotal }, signal) {
  const question = await withTimesPinned(asked, signal);
  const view = question.stages.find(isView) ?? TREE;
  byTotal ||= asksByTotal(question);
  const tree = view.name === "tree" ? view : TREE;
  const top = `top ${MOST_FUNCTIONS}${byTotal ? " by total" : ""}`;
  const statements = ["tree", "top"].includes(view.name)
    ? [
        statementOf(unfiltered(question), inverted ? "invert" : "", tree),
        statementOf(without(question, isView), top),
      ]
    : [statementOf(question)];
  const ask = () => Promise.all(statements.map((text) => query(text, signal)));
  let [result, table = result] = await ask();
  // A late profile, or a delete, can come between the graph and the table.
  if (!agree(result, table)) [result, table] = await ask();
  const warnings = [...new Set([...result.warnings, ...table.warnings])];
  return { question, result: { ...result, warnings }, table, inverted, byTotal };
}
