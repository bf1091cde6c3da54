// Any result, from its verdict down: a tree in the viewer, and other views as a table.

import { functionColumns, plainColumns } from "./columns.js";
import { dropDown, note } from "./controls.js";
import { fill, h, refill } from "./dom.js";
import { listing } from "./listing.js";
import { basisText, isDiff, partOf, verdictWords } from "./results.js";
import { Table } from "./table.js";
import { plural } from "./units.js";
import { setsLine, verdictCard, warningLines } from "./verdict.js";
import { NO_ZOOM, Viewer } from "./viewer.js";

/** @import { UrlState } from "./state.js" */
/** @import { Result } from "./types.js" */
/** @import { ApplyFix, Caption } from "./verdict.js" */
/** @import { Source } from "./viewer.js" */

const FUNCTION_VIEWS = ["top", "callers", "callees", "lines"];

export class Report {
  #state;
  #applyFix;
  #viewer;
  #head = h("div", { class: "stack" });
  #body = h("div", { class: "stack" });
  element = h("div", { class: "stack report" }, this.#head, this.#body);

  /** @param {UrlState} state @param {ApplyFix} [applyFix] */
  constructor(state, applyFix) {
    this.#state = state;
    this.#applyFix = applyFix;
    this.#viewer = new Viewer(state);
  }

  /**
   * Shows the part of a result that the state names. The element must be in the document.
   * @param {Result} whole @param {(part: Result) => Source} sourceOf Called for a tree that has rows.
   * @param {{byTotal: boolean, caption?: Caption}} options Whether `top` compares totals; and what
   *   was asked, for a page that has no selector boxes.
   */
  show(whole, sourceOf, { byTotal, caption }) {
    const isTree = whole.view === "tree";
    const result = partOf(whole, this.#state.get("part"));
    refill(
      this.#head,
      this.#partPicker(whole),
      caption && setsLine(result, caption),
      verdictCard(result, this.#applyFix),
      warningLines(result),
    );
    if (isTree && result.rows.length > 0) {
      if (!this.#viewer.element.isConnected) fill(this.#body, this.#viewer.element);
      this.#viewer.show(sourceOf(result));
    } else {
      const parted = isTree || [...FUNCTION_VIEWS, "source", "commits"].includes(whole.view);
      const rows = this.#rows(parted ? result : whole, byTotal || whole.view !== "top");
      fill(this.#body, h("section", { class: "card rows" }, rows));
    }
  }

  /** With the summary of all parts, as the verdict below is of one. @param {Result} result */
  #partPicker({ each, summary }) {
    if (!each?.length) return null;
    const state = this.#state;
    const chosen = each.find(({ value }) => value === state.get("part")) ?? each[0];
    const picker = dropDown(
      `Each ${chosen.label}`,
      each.map(({ value, verdict }) => [
        value,
        (value || "(none)") + (verdict ? `: ${verdictWords(verdict)}` : ""),
      ]),
      chosen.value,
      (part) => state.set({ part, ...NO_ZOOM }),
    );
    return h("div", { class: "options" }, picker, summary && h("strong", {}, summary));
  }

  /** @param {Result} result @param {boolean} byTotal */
  #rows(result, byTotal) {
    if (!result.rows.length) {
      return note(
        result.refused
          ? "The sides declare different workloads, so no diff was built."
          : "There are no rows.",
      );
    }
    if (result.view === "source") return listing(result);
    const ofFunctions = FUNCTION_VIEWS.includes(result.view);
    const columns = ofFunctions ? functionColumns(result, byTotal) : plainColumns(result);
    const basis =
      ofFunctions || result.view === "commits"
        ? `Compared with ${basisText(result)}.`
        : "Listed as recorded.";
    const foot = [
      result.rows_cut ? `${plural(result.rows_cut, "more row")} not listed.` : "",
      isDiff(result) ? basis : "",
    ]
      .join(" ")
      .trim();
    const table = new Table("Rows", {
      sort: (sort) => {
        this.#state.set({ sort }, { replace: true });
        show();
      },
    });
    const show = () => table.show(columns, result.rows, { order: this.#state.get("sort"), foot });
    return show().element;
  }
}
