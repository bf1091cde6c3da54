// The lower half of both pages: a question's answer, or why there is none yet.

import { button } from "../../query/render/page/controls.js";
import { fill, h } from "../../query/render/page/dom.js";
import { Report } from "../../query/render/page/report.js";
import { answer, countsOf } from "./answer.js";
import { Latest } from "./api.js";
import { errorLines } from "./query-box.js";
import { sourceOf } from "./source.js";

/** @import { Child } from "../../query/render/page/dom.js" */
/** @import { UrlState } from "../../query/render/page/state.js" */
/** @import { Result } from "../../query/render/page/types.js" */
/** @import { Answer, Question } from "./answer.js" */

/** @param {string} title @param {...(Child | Child[])} children */
export const notice = (title, ...children) =>
  h("section", { class: "card notice" }, h("h2", {}, title), ...children);

/** Warns if a link no longer selects what it did. @param {Result} result @param {string} seen */
function withDrift(result, seen) {
  if (!seen || seen === countsOf(result)) return result;
  const [then, now] = [seen, countsOf(result)].map((counts) => counts.replace(",", " + "));
  const warning = `profiles have come or gone since this link was copied: it selected ${then}, and now ${now}`;
  return { ...result, warnings: [warning, ...result.warnings] };
}

export class Outcome {
  #state;
  #addStage;
  #refresh;
  #wayOut;
  #report;
  #loading = new Latest();
  #part = "";
  #key = "";
  /** @type {Answer | null} */
  #shown = null;
  element = h("div", { class: "stack outcome" });

  /**
   * @param {UrlState} state @param {(stage: string) => void} addStage
   * @param {() => void} refresh Loads the whole page again. @param {() => Child} wayOut Shown under an error.
   */
  constructor(state, addStage, refresh, wayOut = () => null) {
    this.#refresh = refresh;
    this.#wayOut = wayOut;
    this.#state = state;
    this.#addStage = addStage;
    this.#report = new Report(state, { withSets: state.get("embed") === "1", applyFix: addStage });
  }

  /** Null while what is shown answers an earlier question. */
  get answer() {
    return this.element.ariaBusy === "true" ? null : this.#shown;
  }

  /**
   * @param {string} key Says whether the question is a new one.
   * @param {(signal: AbortSignal) => Promise<Question>} questionOf
   */
  ask(key, questionOf) {
    const state = this.#state;
    const moved = this.#key && key !== this.#key;
    this.#key = key;
    if (moved) state.set({ seen: "" }, { replace: true });
    const options = { inverted: state.get("invert") === "1", byTotal: state.get("by") === "total" };
    if (this.#shown && this.#part !== state.get("part")) this.#show(this.#shown);
    this.#loading.run(
      JSON.stringify([key, options]),
      async (signal) => {
        this.element.ariaBusy = "true";
        if (!this.#shown) fill(this.element, notice("Reading profiles…"));
        return answer(await questionOf(signal), options, signal);
      },
      (found) => {
        this.element.ariaBusy = "false";
        this.#show(found);
      },
      (error) =>
        this.#replace(
          notice(
            "Nothing to show",
            errorLines(error),
            this.#wayOut(),
            button("Try again", this.#refresh),
          ),
        ),
    );
  }

  /** Asks again at the next `ask`. */
  forget() {
    this.#loading.cancel();
  }

  /** Shows something in place of an answer. @param {Child} content */
  say(content) {
    this.forget();
    this.#replace(content);
  }

  /** @param {Child} content */
  #replace(content) {
    this.#shown = null;
    this.element.ariaBusy = "false";
    fill(this.element, content);
  }

  /** @param {Answer} found */
  #show(found) {
    this.#shown = found;
    this.#part = this.#state.get("part");
    if (!this.#report.element.isConnected) fill(this.element, this.#report.element);
    const result = withDrift(found.result, this.#state.get("seen"));
    this.#report.show(result, (part) => sourceOf(found, part, this.#state, this.#addStage));
  }
}
