// Any result, from its verdict down: a tree in the viewer, and other views as a table.

import { plainColumns } from "./columns.js";
import { dropDown, note } from "./controls.js";
import { fill, h, refill } from "./dom.js";
import { partOf } from "./results.js";
import { Table } from "./table.js";
import { plural } from "./units.js";
import { setsLine, verdictCard, warningLines } from "./verdict.js";
import { NO_ZOOM, Viewer } from "./viewer.js";

/** @import { UrlState } from "./state.js" */
/** @import { Result } from "./types.js" */
/** @import { ApplyFix } from "./verdict.js" */
/** @import { Source } from "./viewer.js" */

export class Report {
  #state;
  #options;
  #viewer;
  #head = h("div", { class: "stack" });
  #body = h("div", { class: "stack" });
  element = h("div", { class: "stack report" }, this.#head, this.#body);

  /** @param {UrlState} state @param {{withSets: boolean, applyFix?: ApplyFix}} options */
  constructor(state, options) {
    this.#state = state;
    this.#options = options;
    this.#viewer = new Viewer(state);
  }

  /**
   * Shows the part of a result that the state names. The element must be in the document.
   * @param {Result} whole @param {(part: Result) => Source} sourceOf Called for a tree that has rows.
   */
  show(whole, sourceOf) {
    const isTree = whole.view === "tree";
    const result = partOf(whole, this.#state.get("part"));
    refill(
      this.#head,
      this.#partPicker(whole),
      this.#options.withSets && setsLine(result),
      verdictCard(result, this.#options.applyFix),
      warningLines(result),
    );
    if (isTree && result.rows.length > 0) {
      if (!this.#viewer.element.isConnected) fill(this.#body, this.#viewer.element);
      this.#viewer.show(sourceOf(result));
    } else {
      fill(this.#body, h("section", { class: "card rows" }, this.#rows(isTree ? result : whole)));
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
        (value || "(none)") + (verdict ? `: ${verdict}` : ""),
      ]),
      chosen.value,
      (part) => state.set({ part, ...NO_ZOOM }),
    );
    return h("div", { class: "options" }, picker, summary && h("strong", {}, summary));
  }

  /** @param {Result} result */
  #rows(result) {
    if (!result.rows.length) {
      return note(
        result.refused
          ? "The sides declare different workloads, so no diff was built."
          : "There are no rows.",
      );
    }
    const foot = result.rows_cut ? `${plural(result.rows_cut, "more row")} not listed.` : "";
    const table = new Table("Rows", {
      sort: (sort) => {
        this.#state.set({ sort }, { replace: true });
        show();
      },
    });
    const show = () =>
      table.show(plainColumns(result), result.rows, { order: this.#state.get("sort"), foot });
    return show().element;
  }
}
