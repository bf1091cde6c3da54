// The rows of `source`: each function's text beside its costs. A diff shows both sides in one.

import { note } from "./controls.js";
import { h } from "./dom.js";
import { SIDE_LETTERS, comparedCosts, isDiff, totalOf } from "./results.js";
import { amountText, deltaText } from "./units.js";

/** @import { Result, Row } from "./types.js" */

const TAB = "    ";

/** @param {number | null} line */
const lineText = (line) => (line === null ? "" : String(line || "?"));

/** What a line's bar shows. @param {Row} row */
const weightOf = (row) => (row.text === null ? 0 : Math.abs(row.delta ?? row.total));

/**
 * @param {Result} result @param {Row} row @param {number} most The greatest weight.
 * @param {string} file The heading's. Inlined code leaves a function with lines of other files.
 */
function lineOf(result, row, most, file) {
  const diff = isDiff(result);
  const [kind, sign] =
    row.baseline_line === null ? ["added", "+"] : row.line === null ? ["removed", "−"] : ["", ""];
  const costs = diff ? comparedCosts(row, totalOf) : [row.self, row.total];
  const numbers = diff ? [lineText(row.baseline_line), lineText(row.line)] : [lineText(row.line)];
  const elsewhere = row.file && row.file !== file ? `(in ${row.file})` : "";
  const code = h("td", { class: "code" }, row.text?.replaceAll("\t", TAB) ?? elsewhere);
  code.style.setProperty("--share", `${most && (100 * weightOf(row)) / most}%`);
  return h(
    "tr",
    { class: `${kind} ${most && weightOf(row) === most ? "costliest" : ""}` },
    costs.map((cost) => h("td", {}, cost ? amountText(cost, result.unit) : "")),
    diff && h("td", { class: row.change }, row.delta ? deltaText(row.delta, result.unit) : ""),
    numbers.map((text) => h("td", { class: "number" }, text)),
    diff && h("td", { class: "number" }, row.text === null ? "" : sign),
    code,
  );
}

/** @param {Result} result @param {Row[]} rows Of one function. */
function tableOf(result, rows) {
  const most = rows.reduce((greatest, row) => Math.max(greatest, weightOf(row)), 0);
  const { file } = rows.findLast((row) => row.text !== null && row.line !== null) ?? rows[0];
  const titles = isDiff(result)
    ? [...SIDE_LETTERS, "Δ", ...SIDE_LETTERS.map((letter) => `Line in ${letter}`), ""]
    : ["Self", "Total", "Line"];
  const headings = titles.map((title) => h("th", { scope: "col" }, title));
  return h(
    "table",
    { "aria-label": `Source of ${rows[0].name}` },
    h("thead", {}, h("tr", {}, headings, h("th", { scope: "col", class: "code" }, file))),
    h(
      "tbody",
      {},
      rows.map((row) => lineOf(result, row, most, file)),
    ),
  );
}

/**
 * @param {Result} result
 * @param {{bare?: boolean}} options For one function whose name is shown already, and where nothing
 *   else shows the warnings.
 */
export function listing(result, { bare = false } = {}) {
  /** @type {Map<string, Row[]>} */
  const functions = new Map();
  for (const row of result.rows) {
    if (!functions.has(row.name)) functions.set(row.name, []);
    if (!bare || row.text !== null) functions.get(row.name)?.push(row);
  }
  const parts = [...functions].flatMap(([name, rows]) => [
    !bare && h("h4", {}, name),
    rows.length > 0 && tableOf(result, rows),
  ]);
  const notes = bare
    ? result.warnings
    : result.rows_cut
      ? ["Cheaper functions are not listed."]
      : [];
  return h(
    "div",
    { class: "listing" },
    notes.map((text) => note(text)),
    parts,
  );
}
