// The exported file's entry point. html.c puts its data in the page.

import { inverted, neighbours } from "./derive.js";
import { detailTable } from "./details.js";
import { h } from "./dom.js";
import { Report } from "./report.js";
import { isNoiseKnown, partOf, verdictWords } from "./results.js";
import { UrlState } from "./state.js";
import { followTheme, themeButton } from "./theme.js";
import { CallTree } from "./tree.js";

/** @import { Result, Row } from "./types.js" */
/** @import { Source } from "./viewer.js" */

/** @type {{result: Result, table?: Result, byTotal: boolean, defaults: Record<string, string>}} */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");
const state = new UrlState("hash", data.defaults);

/** @param {Result} result @returns {Source} */
function sourceOf(result) {
  const table = data.table ? partOf(data.table, state.get("part")) : { ...result, rows: [] };
  const functions = new Map(table.rows.map((row) => [row.name, row]));
  const upright = new CallTree(result.rows);
  const tree = state.get("invert") ? new CallTree(inverted(result, upright, functions)) : upright;

  /** @param {Row} row */
  const choose = ({ name }) => functions.has(name) && state.set({ function: name });
  const remark = upright.trimmed ? ", trimmed frames aside" : "";
  /** @param {string} name @param {string} title @param {"callers" | "callees"} which @returns {[string, Node]} */
  const section = (name, title, which) => [
    title + remark,
    detailTable(result, title, neighbours(result, upright, name, which), { choose }),
  ];
  return {
    subject: { result, tree, functions, byTotal: data.byTotal, noiseKnown: isNoiseKnown(result) },
    table,
    details: (name) => ({
      sections: [section(name, "Callers", "callers"), section(name, "Callees", "callees")],
    }),
  };
}

const { statement, verdict } = data.result;
const report = new Report(state);
document.title = `${verdict ? `${verdictWords(verdict)}: ` : ""}${statement}`;
followTheme(state);
document.body.append(
  h(
    "header",
    { class: "top" },
    h("h1", {}, "profdb"),
    h("code", { class: "grow" }, statement),
    themeButton(state),
  ),
  h("main", { class: "stack" }, report.element),
);

let shown = "";
state.watch(() => {
  const wanted = `${state.get("invert")} ${state.get("part")}`;
  if (wanted === shown) return;
  shown = wanted;
  report.show(data.result, sourceOf, { byTotal: data.byTotal, caption: {} });
});
