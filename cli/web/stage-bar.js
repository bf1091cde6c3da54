// A statement's stages: controls for the common ones, and chips for the rest.

import { dropDown } from "../../query/render/page/controls.js";
import { h, refill } from "../../query/render/page/dom.js";
import { chip } from "./filters.js";
import { QueryBox } from "./query-box.js";
import { argumentOf, piped, quote, withParsed, withSetting, withStages } from "./statement.js";

/** @import { Choices } from "../../query/render/page/controls.js" */
/** @import { Stage } from "./statement.js" */

/** The first is the default. @param {string[]} words @returns {Choices} */
const choices = (words) => words.map((word, i) => [i ? word : "", word]);

const SCALES = choices(["auto", "share", "absolute", "per second", "per profile"]);
const FRAMES = choices(["function", "line", "file", "module"]);

export class StageBar {
  #diff;
  #change;
  #drawn = "\0";
  #settings = h("div", { class: "line" });
  #chips = h("div", { class: "chips" });
  #focus;

  /**
   * @param {boolean} diff @param {() => string} source What the stages follow.
   * @param {(edit: (stages: Stage[]) => Stage[]) => void} change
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
      (text) => this.add(text),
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

  /** @param {Stage[]} stages */
  show(stages) {
    if (this.#drawn === piped(stages)) return;
    this.#drawn = piped(stages);
    /** @param {string} label @param {Choices} options */
    const setting = (label, options) => {
      const keyword = label.toLowerCase();
      const chosen = argumentOf(stages, keyword);
      return dropDown(label, options, chosen === options[0][1] ? "" : chosen, (value) =>
        this.#set(keyword, value),
      );
    };
    refill(this.#settings, this.#diff && setting("Scale", SCALES), setting("Frames", FRAMES));
    this.#focus.value = stages.findLast(({ name }) => name === "focus")?.arguments?.join(" ") ?? "";

    const controlled = ["frames", "focus", this.#diff ? "scale" : "sample"].map((keyword) =>
      stages.findLastIndex((stage) => stage.name === keyword),
    );
    const chips = stages.map(
      ({ text }, i) =>
        !controlled.includes(i) && chip(h("code", {}, text), text, () => this.#remove(text, i)),
    );
    refill(this.#chips, chips);
  }

  /** @param {string} text One stage, or several. */
  add(text) {
    withParsed(
      () => [`| ${text}`],
      (more) => this.#change((stages) => withStages(stages, more.stages)),
    );
  }

  /** @param {string} keyword @param {string} argument */
  #set(keyword, argument) {
    this.#change((stages) => withSetting(stages, keyword, argument));
  }

  /** @param {string} text @param {number} index */
  #remove(text, index) {
    this.#change((stages) => stages.filter((stage, i) => i !== index || stage.text !== text));
  }
}
