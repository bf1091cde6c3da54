// A statement's stages: controls for the common ones, and chips for the rest.

import { dropDown } from "../../query/render/page/controls.js";
import { h, refill } from "../../query/render/page/dom.js";
import { chip } from "./filters.js";
import {
  argumentOf,
  keywordOf,
  piped,
  quote,
  stagesOf,
  unquote,
  withSetting,
  withStages,
} from "./language.js";
import { QueryBox } from "./query-box.js";

/** @import { Choices } from "../../query/render/page/controls.js" */

/** The first is the default. @param {string[]} words @returns {Choices} */
const choices = (words) => words.map((word, i) => [i ? word : "", word]);

const SCALES = choices(["auto", "share", "absolute", "per second", "per profile"]);
const FRAMES = choices(["function", "line", "file", "module"]);

export class StageBar {
  #diff;
  #change;
  /** @type {string[]} */
  #stages = [];
  #drawn = "\0";
  #settings = h("div", { class: "line" });
  #chips = h("div", { class: "chips" });
  #focus;

  /**
   * @param {boolean} diff @param {() => string} source What the stages follow.
   * @param {(stages: string[]) => void} change
   */
  constructor(diff, source, change) {
    this.#diff = diff;
    this.#change = change;
    this.#focus = h("input", {
      placeholder: "function or regex",
      spellcheck: "false",
      onchange: () => this.#set("focus", this.#focus.value && quote(this.#focus.value)),
    });
    const more = new QueryBox(
      "Add a stage",
      'Add a stage, such as ignore "runtime"',
      (text) => change(withStages(this.#stages, stagesOf(text))),
      () => `${source()} | `,
    );
    const focus = h("label", { class: "field" }, h("span", {}, "Focus"), this.#focus);
    this.element = h(
      "section",
      { class: "line stage-bar", "aria-label": "Stages" },
      this.#settings,
      focus,
      this.#chips,
      more.element,
    );
  }

  /** @param {string[]} stages */
  show(stages) {
    if (this.#drawn === piped(stages)) return;
    this.#drawn = piped(stages);
    this.#stages = stages;
    /** @param {string} label @param {Choices} options */
    const setting = (label, options) => {
      const keyword = label.toLowerCase();
      const chosen = argumentOf(stages, keyword);
      return dropDown(label, options, chosen === options[0][1] ? "" : chosen, (value) =>
        this.#set(keyword, value),
      );
    };
    refill(this.#settings, this.#diff && setting("Scale", SCALES), setting("Frames", FRAMES));
    this.#focus.value = unquote(argumentOf(stages, "focus"));

    const controlled = ["frames", "focus", this.#diff ? "scale" : "sample"].map((keyword) =>
      stages.findLastIndex((stage) => keywordOf(stage) === keyword),
    );
    const chips = stages.map(
      (stage, i) =>
        !controlled.includes(i) &&
        chip(h("code", {}, stage), stage, () => this.#change(stages.toSpliced(i, 1))),
    );
    refill(this.#chips, chips);
  }

  /** @param {string} keyword @param {string} argument */
  #set(keyword, argument) {
    this.#change(withSetting(this.#stages, keyword, argument));
  }
}
