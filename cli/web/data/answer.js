// Loads all that a page shows in one go, so that it is all of the same profiles, and fails as one.

import { sidesOf } from "../../../query/render/page/results.js";
import { ApiError, query, refusal } from "./api.js";
import { agree, charted, list, listed, pin } from "./sides.js";
import { anyOf, argumentOf, isView, newStage, parse, piped, sourceText } from "./statement.js";

/** @import { Result } from "../../../query/render/page/types.js" */
/** @import { Plot } from "./plots.js" */
/** @import { Listed, Pin } from "./sides.js" */
/** @import { Stage } from "./statement.js" */

/**
 * @typedef {object} Question
 * @property {string[]} selectors One, or a diff's two.
 * @property {Stage[]} stages
 */

/**
 * What the page's address asks for. `samples` has a count or "" for each side.
 * @typedef {Question & {samples: string[], sidesOnly?: boolean}} Request
 */

/** @typedef {{inverted: boolean, byTotal: boolean, charts: boolean}} Options */

/**
 * @typedef {object} Answer
 * @property {Question} question With its times pinned, so that follow-ups see the same profiles.
 * @property {Result} result A tree, unless the stages end in a view that has no graph.
 * @property {Result} table
 * @property {boolean} inverted
 * @property {boolean} byTotal
 */

/**
 * @typedef {object} Loaded
 * @property {Request} request
 * @property {Pin[]} pins
 * @property {Result} listing What the pins select.
 * @property {(Listed & {chart: Plot | string})[]} sides
 * @property {Answer | ApiError | null} answer Null if only the sides were asked for.
 */

export const MOST_FUNCTIONS = 20000;
const TREE = { name: "tree", text: "tree" };
const MOST_TRIES = 3;
const UNSTEADY = "profiles are still arriving in this range, so these figures may differ slightly";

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

/** What the question's own `top` says, if it has one. @param {Question} question */
export function topOf({ stages }) {
  const words = stages.find(({ name }) => name === "top")?.arguments ?? [];
  return { count: Number(words[0]) || 0, by: words.at(-2) === "by" ? words.at(-1) : undefined };
}

/**
 * `sample` takes one count for both sides. For a count of its own, a side names the profiles that
 * `sample` chose.
 * @param {Request} request @param {Pin[]} pins @param {Listed[]} sides @returns {Promise<Question>}
 */
async function questionOf({ stages, samples }, pins, sides) {
  const selectors = pins.map(({ text }) => text);
  if (argumentOf(stages, "sample") || !samples.some(Boolean)) return { selectors, stages };
  if (samples[0] === samples[1])
    return { selectors, stages: [newStage("sample", samples[0]), ...stages] };
  const named = selectors.map(async (text, side) => {
    const ids = sides[side].rows.map(({ id }) => id);
    const { selector } = await parse(text);
    return samples[side] && selector && ids.length ? String(selector.with(anyOf("id", ids))) : text;
  });
  return { selectors: await Promise.all(named), stages };
}

/** @param {Question} question @param {Options} options @param {AbortSignal} signal @returns {Promise<Answer>} */
async function answerTo(question, { inverted, byTotal }, signal) {
  const view = question.stages.find(isView) ?? TREE;
  const { by } = topOf(question);
  if (by) byTotal = by === "total";
  const tree = view.name === "tree" ? view : TREE;
  const top = `top ${MOST_FUNCTIONS}${byTotal ? " by total" : ""}`;
  const statements = ["tree", "top"].includes(view.name)
    ? [
        statementOf(unfiltered(question), inverted ? "invert" : "", tree),
        statementOf(without(question, isView), top),
      ]
    : [statementOf(question)];
  const [result, table = result] = await Promise.all(statements.map((text) => query(text, signal)));
  const warnings = [...new Set([...result.warnings, ...table.warnings])];
  return { question, result: { ...result, warnings }, table, inverted, byTotal };
}

/**
 * What we add to a statement is not the user's to put right, so the refusal shown is of theirs.
 * @param {Request} request @param {unknown} error @param {AbortSignal} signal
 */
export async function asTyped(request, error, signal) {
  const ours = refusal(error);
  const theirs = ours.line ? await query(statementOf(request), signal).catch(refusal) : ours;
  return theirs instanceof ApiError ? theirs : new ApiError({ message: ours.message }, ours.status);
}

/**
 * @param {Request} request @param {Pin[]} pins @param {Result} listing @param {Options} options
 * @param {AbortSignal} signal @returns {Promise<Loaded>}
 */
async function loadOnce(request, pins, listing, options, signal) {
  const samples = request.samples.map((own) => argumentOf(request.stages, "sample") || own);
  const lists = await Promise.all(
    sidesOf(listing).map((side) => listed(listing, side, pins[side], samples[side], signal)),
  );
  const question = await questionOf(request, pins, lists);
  const sides = lists.map(async (one, side) => ({
    ...one,
    chart: options.charts ? await charted(pins[side], samples[side], one.matching, signal) : "",
  }));
  const [answer, ...loaded] = await Promise.all([
    request.sidesOnly
      ? null
      : answerTo(question, options, signal).catch((error) => asTyped(request, error, signal)),
    ...sides,
  ]);
  return { request, pins, listing, sides: loaded, answer };
}

/** What the pins select now. @param {Pin[]} pins @param {AbortSignal} [signal] */
export const listAgain = (pins, signal) =>
  list(
    pins.map(({ text }) => text),
    signal,
  );

/**
 * A late profile, or a delete, can come between two requests. So the profiles are listed before
 * and after, and everything is asked again if they differ.
 * @param {Request} request @param {Pin[] | null} kept From an earlier load of the same selectors.
 * @param {Options} options @param {AbortSignal} signal @returns {Promise<Loaded>}
 */
export async function load(request, kept, options, signal) {
  let before = await (kept ? listAgain(kept, signal) : list(request.selectors, signal));
  const pins = kept ?? (await Promise.all(sidesOf(before).map((side) => pin(before, side))));
  for (let tries = 1; ; tries++) {
    const loaded = await loadOnce(request, pins, before, options, signal);
    const after = await listAgain(pins, signal);
    if (agree(before, after)) return loaded;
    before = after;
    if (tries < MOST_TRIES) continue;
    if (loaded.answer && "result" in loaded.answer) loaded.answer.result.warnings.push(UNSTEADY);
    return loaded;
  }
}
