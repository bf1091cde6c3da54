// A statement's stages: controls for the common ones, and chips for the rest.

import { dropDown } from "../../query/render/page/controls.js";
import { h, refill } from "../../query/render/page/dom.js";
import { ApiError, Latest, query, refusal } from "./data/api.js";
import {
  argumentOf,
  check,
  isView,
  literally,
  parse,
  piped,
  quote,
  withSetting,
  withStages,
} from "./data/statement.js";
import { chip } from "./filters.js";
import { anchorOf, closePopUp, popUp, toastError } from "./menu.js";
import { QueryBox } from "./query-box.js";

/** @import { Choices } from "../../query/render/page/controls.js" */
/** @import { Stage } from "./data/statement.js" */

/** The first is the default. @param {string[]} words @returns {Choices} */
const choices = (words) => words.map((word, i) => [i ? word : "", word]);

const SCALES = choices(["auto", "share", "absolute", "per second", "per profile"]);
const FRAMES = choices(["function", "line", "file", "module"]);

/** What stages follow, in checking them. @param {boolean} diff */
export const stagesContext = (diff) => (diff ? "diff {} vs {} | " : "{} | ");

/**
 * Search takes plain text or a regular expression, in any case, and so does Focus. This gives the
 * first reading that finds a function.
 * @param {string} text @param {string} statement What is focused. @param {AbortSignal} signal
 */
async function patternFor(text, statement, signal) {
  const readings = [...new Set([text, literally(text)])];
  const patterns = [...readings, ...readings.map((reading) => `(?i)${reading}`)];
  let usable;
  for (const pattern of patterns) {
    const probe = `${statement} | focus ${quote(pattern)} | top 1 by total`;
    const found = await query(probe, signal).catch(refusal);
    if (found instanceof ApiError) continue;
    if (found.rows.length) return pattern;
    usable ??= pattern;
  }
  return usable ?? literally(text);
}

/** What was typed to get a pattern. @param {string} pattern */
function typedFor(pattern) {
  const cased = pattern.replace(/^\(\?i\)/, "");
  const plain = cased.replace(/\\(.)/g, "$1");
  return literally(plain) === cased ? plain : cased;
}

export class StageBar {
  #diff;
  #source;
  #change;
  /** @type {Stage[] | null} */
  #stages = null;
  #focusing = new Latest();
  #settings = h("div", { class: "line" });
  #chips = h("div", { class: "chips" });
  #focus;
  #more;

  /**
   * @param {boolean} diff @param {() => string} source What the stages follow.
   * @param {(edit: (stages: Stage[]) => Stage[]) => void} change
   */
  constructor(diff, source, change) {
    this.#diff = diff;
    this.#source = source;
    this.#change = change;
    this.#focus = h("input", {
      placeholder: "function or regex",
      spellcheck: "false",
      onchange: () => this.#setFocus(this.#focus.value.trim()),
    });
    this.#more = new QueryBox(
      "Add a stage",
      'Add a stage, such as ignore "runtime"',
      async (text) => {
        const more = await this.#read(text);
        change((stages) => withStages(stages, more));
      },
      () => `${source()} | `,
    );
    const focus = h("label", { class: "field" }, h("span", {}, "Focus"), this.#focus);
    this.element = h(
      "section",
      { class: "line stage-bar", "aria-label": "Stages" },
      this.#settings,
      focus,
      this.#chips,
      this.#more.element,
    );
  }

  /** @param {Stage[]} stages */
  show(stages) {
    if (this.#stages && piped(this.#stages) === piped(stages)) return;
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
    const focus = stages.findLast(({ name }) => name === "focus");
    this.#focus.value = typedFor(focus?.arguments?.join(" ") ?? "");

    const controlled = ["frames", "focus", this.#diff ? "scale" : "sample"].map((keyword) =>
      stages.findLastIndex((stage) => stage.name === keyword),
    );
    refill(
      this.#chips,
      stages.map(({ text }, i) => !controlled.includes(i) && this.#chip(text, i)),
    );
  }

  /** One that is wrong or unfinished stays in the box, to be put right. @param {string} text */
  add(text) {
    this.#more.enter(text);
  }

  /** @param {string} typed One stage, or several. */
  async #read(typed) {
    const text = typed.replace(/^\|\s*/, "");
    const { stages } = await parse(`| ${text}`);
    if (stages.length) await check(text, stagesContext(this.#diff));
    return stages;
  }

  /** @param {string} text @param {number} index */
  #chip(text, index) {
    /** @param {Stage[]} others */
    const replace = (others) =>
      this.#change((stages) =>
        withStages(
          stages.flatMap((stage, i) => (i === index && stage.text === text ? others : stage)),
          [],
        ),
      );
    /** @param {Event} event */
    const onclick = (event) => {
      const submit = async (/** @type {string} */ typed) => {
        replace(await this.#read(typed));
        closePopUp(box.element);
      };
      const box = new QueryBox("Stage", "", submit, () => `${this.#source()} | `);
      box.show(text);
      popUp(anchorOf(event), "Edit the stage", box.element);
    };
    const attributes = { type: "button", title: "Edit this stage", onclick };
    return chip(h("button", attributes, h("code", {}, text)), text, () => replace([]));
  }

  /** @param {string} text */
  #setFocus(text) {
    const stages = withSetting(this.#stages ?? [], "focus", "");
    const others = stages.filter((stage) => !isView(stage) && stage.name !== "only");
    this.#focusing.cancel();
    this.#focusing.run(
      text,
      async (signal) =>
        text && quote(await patternFor(text, piped([this.#source(), ...others]), signal)),
      (argument) => this.#set("focus", argument),
      toastError,
    );
  }

  /** @param {string} keyword @param {string} argument */
  #set(keyword, argument) {
    this.#change((stages) => withSetting(stages, keyword, argument));
  }
}
