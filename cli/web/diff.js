// The Diff page: two sets of profiles. Its state is `baseline`, `new`, their `_sample` counts and
// the `stages` that follow them.

import { button, sideTag } from "../../query/render/page/controls.js";
import { h } from "../../query/render/page/dom.js";
import { SIDES, SIDE_NAMES } from "../../query/render/page/results.js";
import { NO_ZOOM } from "../../query/render/page/viewer.js";
import { sourceText } from "./answer.js";
import { query } from "./api.js";
import { newestOffer, offersFor } from "./offers.js";
import { Outcome, notice } from "./outcome.js";
import { Panel } from "./panel.js";
import { Pickers } from "./pickers.js";
import { shareButton } from "./share.js";
import { StageBar } from "./stage-bar.js";
import { Selector, newStage, parse, piped, quote, withParsed, withStages } from "./statement.js";

/** @import { UrlState } from "../../query/render/page/state.js" */
/** @import { Side } from "../../query/render/page/types.js" */
/** @import { Page } from "./main.js" */
/** @import { Stage, Statement } from "./statement.js" */

const KEYS = ["baseline", "new"];
const AUTO_RANGES = ["[15m] offset 1h", "[15m]"];
const AUTO_TEXT = "The last 15 minutes, against 15 minutes an hour earlier";

/**
 * `sample` takes one count for both sides. For a count of its own, a side names the profiles that
 * `sample` would have chosen.
 * @param {string} text @param {string} count @param {AbortSignal} signal
 */
async function sampled(text, count, signal) {
  const { selector } = await parse(text);
  if (!count || !selector) return text;
  const { rows } = await query(`${text} | sample ${count} | profiles`, signal);
  const ids = rows.map(({ id }) => id).join("|");
  return ids
    ? String(selector.with({ label: "id", operator: "=", value: ids, text: `id=${quote(ids)}` }))
    : text;
}

/**
 * @param {string[]} selectors @param {string[]} samples @param {string} stagesText
 * @param {AbortSignal} signal
 */
async function questionOf(selectors, samples, stagesText, signal) {
  const [{ stages }] = await Promise.all([`| ${stagesText}`, ...selectors].map(parse));
  if (samples[0] === samples[1])
    return { selectors, stages: samples[0] ? [newStage("sample", samples[0]), ...stages] : stages };
  const sides = SIDES.map((side) => sampled(selectors[side], samples[side], signal));
  return { selectors: await Promise.all(sides), stages };
}

/** `scale 2` doubles the new side, so once that is the baseline it must halve the other. @param {Stage} stage */
function swapped(stage) {
  const factor = stage.name === "scale" ? Number(stage.arguments?.join(" ")) : NaN;
  return factor > 0 ? newStage("scale", String(1 / factor)) : stage;
}

/** @param {Statement} side */
const selectorOf = (side) => side.selector ?? new Selector();

/** @implements {Page} */
export class DiffPage {
  #state;
  #linkTo;
  #panels;
  #stageBar;
  #outcome;
  #pickers;
  #prompted = "";
  /** @type {Selector[]} As last parsed. */
  #sides = [];

  /** @param {UrlState} state @param {(selectors: string[]) => void} linkTo */
  constructor(state, linkTo) {
    this.#linkTo = linkTo;
    this.#state = state;
    this.#pickers = new Pickers((edit) => this.#edit(edit));
    this.#panels = SIDES.map(
      (side) =>
        new Panel({
          name: SIDE_NAMES[side],
          heading: [sideTag(side), SIDE_NAMES[side]],
          kind: `side-${side}`,
          setSelector: (text) => this.#setSelector(side, text),
          edit: (edit) => this.#edit((selector, i) => (i === side ? edit(selector) : null)),
          setSample: (count) => state.set({ [`${KEYS[side]}_sample`]: count }),
        }),
    );
    this.#stageBar = new StageBar(
      true,
      () => sourceText(this.selectors),
      (edit) => this.#withParts((stages) => state.set({ stages: piped(edit(stages)), ...NO_ZOOM })),
    );
    this.#outcome = new Outcome(
      state,
      (text) => this.#stageBar.add(text),
      () => this.#refresh(),
      () =>
        this.#sides.length > 0 &&
        this.#sides.every(({ range }, side) => range.text === AUTO_RANGES[side]) &&
        newestOffer(this.#sides, (sides) => this.#compare(sides)),
    );

    /** @param {{selectors: string[]}} question */
    const stateFor = ({ selectors: [baseline, comparison] }) => ({ baseline, new: comparison });
    this.pickers = this.#pickers.element;
    this.actions = [
      button("Auto-select", () => this.#autoSelect(), { icon: "history", title: AUTO_TEXT }),
      button("Swap sides", () => this.#withParts((stages) => this.#swap(stages)), { icon: "swap" }),
      shareButton(state, () => this.#outcome.answer, stateFor),
    ];
    const panels = h(
      "div",
      { class: "panels" },
      this.#panels.map((panel) => panel.element),
    );
    this.controls = [panels, this.#stageBar.element];
    this.outcome = this.#outcome.element;
  }

  /** A side that the URL lacks starts as the other. */
  get selectors() {
    const [baseline, comparison] = KEYS.map((key) => this.#state.get(key));
    return baseline || comparison ? [baseline || comparison, comparison || baseline] : [];
  }

  get isEmpty() {
    return !this.selectors.length;
  }

  /** @param {Selector} selector */
  start(selector) {
    this.#state.set({ baseline: String(selector), new: String(selector) }, { replace: true });
  }

  /** @param {boolean} withControls */
  update(withControls) {
    const [selectors, samples] = [this.selectors, this.#samples];
    const stagesText = this.#state.get("stages");
    document.title = `${selectors.join(" vs ")} · profdb`;
    this.#linkTo(selectors);
    if (!this.#isSame) {
      this.#prompted = "";
      this.#outcome.ask(JSON.stringify([selectors, samples, stagesText]), (signal) =>
        questionOf(selectors, samples, stagesText, signal),
      );
    }
    this.#withParts((stages, sides) => this.#show(stages, sides, withControls));
  }

  /** @param {Stage[]} stages @param {Statement[]} sides @param {boolean} withControls */
  #show(stages, sides, withControls) {
    const [selectors, samples] = [this.selectors, this.#samples];
    this.#sides = sides.map(selectorOf);
    if (this.#isSame) {
      if (this.#prompted !== selectors[0]) this.#outcome.say(this.#prompt(this.#sides[0]));
      this.#prompted = selectors[0];
    }
    if (!withControls) return;
    this.#pickers.show(this.#sides);
    for (const side of SIDES)
      this.#panels[side].show(selectors[side], sides[side].selector, samples[side]);
    this.#stageBar.show(stages);
  }

  /** @param {(stages: Stage[], sides: Statement[]) => void} use */
  #withParts(use) {
    return withParsed(
      () => [`| ${this.#state.get("stages")}`, ...this.selectors],
      ({ stages }, ...sides) => sides.length && use(stages, sides),
    );
  }

  get #isSame() {
    return [this.selectors, this.#samples].every(([a, b]) => a === b);
  }

  get #samples() {
    return KEYS.map((key) => this.#state.get(`${key}_sample`));
  }

  /** @param {Side} side @param {string} text */
  #setSelector(side, text) {
    if (text === this.selectors[side]) return this.#refresh();
    return withParsed(
      () => [text, `| ${this.#state.get("stages")}`],
      (typed, old) => {
        const [baseline, comparison] = this.selectors.with(side, typed.source || "{}");
        const stages = piped(withStages(old.stages, typed.stages));
        this.#state.set({ baseline, new: comparison, stages });
      },
    );
  }

  /** @param {(selector: Selector, side: number) => Selector | null} edit Null leaves a side alone. */
  #edit(edit) {
    this.#withParts((_, sides) => {
      const old = this.selectors;
      const texts = SIDES.map((side) => String(edit(selectorOf(sides[side]), side) ?? old[side]));
      if (texts.join() === old.join()) this.#refresh();
      else this.#compare(texts);
    });
  }

  /** @param {(Selector | string)[]} sides */
  #compare([baseline, comparison]) {
    this.#state.set({ baseline: String(baseline), new: String(comparison) });
  }

  /** @param {Stage[]} stages */
  #swap(stages) {
    const [[a, b], [sampleA, sampleB]] = [this.selectors, this.#samples];
    const zooms = { zoom_a: this.#state.get("zoom_b"), zoom_b: this.#state.get("zoom_a") };
    this.#state.set({
      baseline: b,
      new: a,
      baseline_sample: sampleB,
      new_sample: sampleA,
      stages: piped(stages.map(swapped)),
      ...zooms,
    });
  }

  #refresh() {
    for (const part of [...this.#panels, this.#pickers, this.#outcome]) part.forget();
    this.update(this.controls[0].isConnected);
  }

  #autoSelect() {
    this.#edit((selector, side) => selector.withRange(AUTO_RANGES[side]));
  }

  /** Nothing can be learnt from a set against itself, so this offers others. @param {Selector} selector */
  #prompt(selector) {
    return notice(
      "Choose what to compare with",
      h(
        "p",
        { class: "faint" },
        "Both sides select the same profiles. Change a filter, drag across a chart, or take one of these.",
      ),
      offersFor(selector, (sides) => this.#compare(sides)),
      button(AUTO_TEXT, () => this.#autoSelect(), { icon: "history" }),
    );
  }
}
