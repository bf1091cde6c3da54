// What the viewer needs from an answer, and from the server: a function's details, trimmed frames.

import { placeText } from "../../query/render/page/columns.js";
import { button, note, sideTag } from "../../query/render/page/controls.js";
import { detailTable } from "../../query/render/page/details.js";
import { h } from "../../query/render/page/dom.js";
import { listing } from "../../query/render/page/listing.js";
import { isDiff, isNoiseKnown, partOf, sidesOf } from "../../query/render/page/results.js";
import { CallTree } from "../../query/render/page/tree.js";
import { percentText } from "../../query/render/page/units.js";
import { Chart } from "./chart.js";
import { statementOf, topOf, unfiltered } from "./data/answer.js";
import { query, session } from "./data/api.js";
import { plotOf } from "./data/plots.js";
import { agree } from "./data/sides.js";
import { exactly } from "./data/statement.js";

/** @import { Details } from "../../query/render/page/details.js" */
/** @import { UrlState } from "../../query/render/page/state.js" */
/** @import { Result, Row } from "../../query/render/page/types.js" */
/** @import { Source } from "../../query/render/page/viewer.js" */
/** @import { Answer } from "./data/answer.js" */

const TREE_NODES = 16384;
const MOST_TREE_NODES = 16 * TREE_NODES;
// The innermost frames of a path say most about where it is.
const MOST_FOCUSES = 12;

/** @type {Promise<boolean | undefined> | undefined} */
let hasSource;

/**
 * @param {Answer} answer @param {Result} result The part of it that is shown.
 * @param {{state: UrlState, addStage: (stage: string) => void, catchUp: () => Promise<boolean>}} page
 * @returns {Source}
 */
export function sourceOf(answer, result, { state, addStage, catchUp }) {
  const { question, inverted, byTotal } = answer;
  const top = topOf(question);
  const part = state.get("part");
  const table = partOf(answer.table, part);
  const functions = new Map(table.rows.map((row) => [row.name, row]));
  /** @param {...string} stages */
  const ask = async (...stages) => {
    const more = await query(statementOf(unfiltered(question), ...stages));
    if (!agree(more, answer.result) && (await catchUp()))
      throw new Error("Profiles are still arriving in this range. Try again shortly.");
    return partOf(more, part);
  };
  const rows = table.rows.slice(0, top.count || undefined);

  return {
    subject: {
      result,
      tree: new CallTree(result.rows),
      functions,
      byTotal,
      noiseKnown: isNoiseKnown(result),
    },
    table: { ...table, rows, rows_cut: (table.rows_cut ?? 0) + table.rows.length - rows.length },
    canCompareTotals: !top.by,
    details: (name) =>
      detailsOf(
        name,
        isDiff(result),
        ask,
        (row) => functions.has(row.name) && state.set({ function: row.name }),
        addStage,
      ),
    refine: refiner((...stages) => ask(inverted ? "invert" : "", ...stages)),
  };
}

/** @typedef {(...stages: string[]) => Promise<Result>} Ask */

/**
 * Every sample under a node has all the frames of its path. So focusing on those leaves that
 * subtree's values exact, and spends the limit on nodes there.
 * @param {Ask} ask @returns {Source["refine"]}
 */
function refiner(ask) {
  /** @type {Map<string, number>} The limit last asked for, by address. */
  const limits = new Map();
  return (tree, node, again) => {
    const address = tree.address(node);
    const names = tree
      .path(node)
      .slice(1)
      .map((step) => tree.rows[step].name);
    const last = limits.get(address) ?? (names.length ? 0 : TREE_NODES);
    if (last && (!again || last >= MOST_TREE_NODES)) return null;
    const limit = last ? 4 * last : TREE_NODES;
    limits.set(address, limit);
    const focuses = [...new Set(names)]
      .slice(-MOST_FOCUSES)
      .map((name) => `focus ${exactly(name)}`);
    return ask(...focuses, `tree ${limit}`).then(({ rows }) =>
      rows.length ? new CallTree(rows) : tree,
    );
  };
}

/**
 * @param {string} name @param {boolean} diff @param {Ask} ask @param {(row: Row) => void} choose
 * @param {(stage: string) => void} addStage @returns {Details}
 */
function detailsOf(name, diff, ask, choose, addStage) {
  const pattern = exactly(name);
  /** @param {string} title @param {Parameters<typeof detailTable>[3]} options @returns {Details["sections"][0]} */
  const listed = (title, options) => [
    title,
    ask(`${title.toLowerCase()} ${pattern}`).then((result) =>
      detailTable(result, title, result.rows, options),
    ),
  ];
  /** @param {string} text @param {string} title */
  const action = (text, title) =>
    button(text, () => addStage(`${text.toLowerCase()} ${pattern}`), { title, kind: "small" });
  return {
    sections: [
      listed("Callers", { choose }),
      listed("Callees", { choose }),
      listed("Lines", { textOf: placeText }),
      [
        `Share over time${diff ? ", as recorded" : ""}`,
        ask(`focus ${pattern}`, "series").then(shareCharts),
      ],
    ],
    source: (hasSource ??= session().then(
      ({ source }) => source,
      () => false,
    )).then(
      (has) => has && ask(`source ${pattern}`).then((result) => listing(result, { bare: true })),
    ),
    actions: [
      action("Focus", "Keep only the samples that have this function"),
      action("Ignore", "Drop the samples that have this function"),
      action("Hide", "Remove this function's frames, and keep their cost"),
    ],
  };
}

/** One chart for each side, on one scale. @param {Result} series */
function shareCharts(series) {
  const highest = series.rows.reduce((most, row) => Math.max(most, Math.abs(row.percent)), 0);
  if (series.rows.every((row) => row.percent === null)) return note("There are no shares.");
  if (!highest) return note("None.");
  const charts = sidesOf(series).map((i) => {
    const side = isDiff(series) ? ["baseline", "new"][i] : undefined;
    const plot = plotOf(
      { ...series, rows: series.rows.filter((row) => row.side === side) },
      "percent",
      percentText,
    );
    const chart = new Chart(`Share of ${side ?? "the set"} over time`).show(
      plot && { ...plot, highest },
      "No profiles",
    );
    return h("div", { class: side && `side-${i}` }, side && sideTag(i), chart.element);
  });
  return h("div", { class: "share-charts" }, charts);
}
