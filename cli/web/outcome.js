// The lower half of both pages: a question's answer, or why there is none yet.

import { button } from "../../query/render/page/controls.js";
import { fill, h } from "../../query/render/page/dom.js";
import { Report } from "../../query/render/page/report.js";
import { Latest } from "./api.js";
import { errorLines } from "./query-box.js";
import { answer, sourceOf } from "./source.js";

/** @import { Child } from "../../query/render/page/dom.js" */
/** @import { UrlState } from "../../query/render/page/state.js" */
/** @import { Answer, Question } from "./source.js" */

/** @param {string} title @param {...(Child | Child[])} children */
export const notice = (title, ...children) =>
  h("section", { class: "card notice" }, h("h2", {}, title), ...children);

export class Outcome {
  #state;
  #addStage;
  #wayOut;
  #report;
  #loading = new Latest();
  #part = "";
  /** @type {Answer | null} What is shown. */
  answer = null;
  element = h("div", { class: "stack outcome" });

  /**
   * @param {UrlState} state @param {(stage: string) => void} addStage
   * @param {() => Child} wayOut Shown under an error.
   */
  constructor(state, addStage, wayOut = () => null) {
    this.#wayOut = wayOut;
    this.#state = state;
    this.#addStage = addStage;
    this.#report = new Report(state, { withSets: state.get("embed") === "1", applyFix: addStage });
  }

  /**
   * @param {string} key Says whether the question is a new one.
   * @param {(signal: AbortSignal) => Promise<Question>} questionOf
   */
  ask(key, questionOf) {
    const state = this.#state;
    const options = { inverted: state.get("invert") === "1", byTotal: state.get("by") === "total" };
    if (this.answer && this.#part !== state.get("part")) this.#show(this.answer);
    const again = () => {
      this.forget();
      this.ask(key, questionOf);
    };
    this.#loading.run(
      JSON.stringify([key, options]),
      async (signal) => {
        this.element.ariaBusy = "true";
        if (!this.answer) fill(this.element, notice("Reading profiles…"));
        return answer(await questionOf(signal), options, signal);
      },
      (found) => {
        this.element.ariaBusy = "false";
        this.#show(found);
      },
      (error) =>
        this.#replace(
          notice("Nothing to show", errorLines(error), this.#wayOut(), button("Try again", again)),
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
    this.answer = null;
    this.element.ariaBusy = "false";
    fill(this.element, content);
  }

  /** @param {Answer} found */
  #show(found) {
    this.answer = found;
    this.#part = this.#state.get("part");
    if (!this.#report.element.isConnected) fill(this.element, this.#report.element);
    this.#report.show(found.result, (part) => sourceOf(found, part, this.#state, this.#addStage));
  }
}
