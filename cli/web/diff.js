// The Diff page: two sets of profiles. Its state is `baseline`, `new`, their `_sample` counts and
// the `stages` that follow them.

import { button, sideTag } from "../../query/render/page/controls.js";
import { h } from "../../query/render/page/dom.js";
import { SIDES, SIDE_NAMES } from "../../query/render/page/results.js";
import { NO_ZOOM } from "../../query/render/page/viewer.js";
import {
  Selector,
  check,
  newStage,
  parse,
  piped,
  sourceText,
  withStages,
} from "./data/statement.js";
import { withParsed } from "./editing.js";
import { newestOffer, offersFor } from "./offers.js";
import { Outcome, notice } from "./outcome.js";
import { Panel } from "./panel.js";
import { Pickers } from "./pickers.js";
import { shareButton } from "./share.js";
import { StageBar, stagesContext } from "./stage-bar.js";

/** @import { UrlState } from "../../query/render/page/state.js" */
/** @import { Side } from "../../query/render/page/types.js" */
/** @import { Page } from "./main.js" */
/** @import { Stage, Statement } from "./data/statement.js" */

const KEYS = ["baseline", "new"];
const AUTO_RANGES = ["[15m] offset 1h", "[15m]"];
const AUTO_TEXT = "The last 15 minutes, against 15 minutes an hour earlier";

// What a side follows, in checking it.
const SIDE_CONTEXT = "diff {} vs ";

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
    this.#outcome = new Outcome(state, {
      panels: this.#panels,
      pickers: this.#pickers,
      addStage: (text) => this.#stageBar.add(text),
      prompt: () => this.#prompt(this.#sides[0]),
      wayOut: () =>
        this.#sides.every(({ range }, side) => range.text === AUTO_RANGES[side]) &&
        newestOffer(this.#sides, (sides) => this.#compare(sides)),
    });

    /** @param {string[]} selectors */
    const stateFor = ([baseline, comparison]) => ({ baseline, new: comparison });
    this.pickers = this.#pickers.element;
    this.actions = [
      button("Auto-select", () => this.#autoSelect(), { icon: "history", title: AUTO_TEXT }),
      button("Swap sides", () => this.#withParts((stages) => this.#swap(stages)), { icon: "swap" }),
      shareButton(state, this.#outcome, stateFor),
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

  update() {
    const key = JSON.stringify([this.selectors, this.#samples, this.#state.get("stages")]);
    this.#outcome.ask(key, (signal) => this.#request(signal));
  }

  refresh() {
    this.#outcome.refresh();
  }

  /** Sets the controls to what the address says, and gives that. @param {AbortSignal} signal */
  async #request(signal) {
    const [texts, samples, stagesText] = [this.selectors, this.#samples, this.#state.get("stages")];
    const [{ stages }, ...sides] = await Promise.all([`| ${stagesText}`, ...texts].map(parse));
    signal.throwIfAborted();
    const selectors = sides.map(({ source }) => source);
    document.title = `${selectors.join(" vs ")} · profdb`;
    this.#linkTo(selectors);
    this.#sides = sides.map(selectorOf);
    this.#pickers.show(this.#sides);
    for (const side of SIDES)
      this.#panels[side].show(texts[side], sides[side].selector, samples[side]);
    this.#stageBar.show(stages);
    await Promise.all([
      ...texts.map((text) => check(text, SIDE_CONTEXT)),
      stages.length && check(stagesText.replace(/^\s*\|/, ""), stagesContext(true)),
    ]);
    const all = withStages(
      stages,
      sides.flatMap((side) => side.stages),
    );
    const sidesOnly = [selectors, samples].every(([a, b]) => a === b);
    return { selectors, samples, stages: all, sidesOnly };
  }

  /** @param {(stages: Stage[], sides: Statement[]) => void} use */
  #withParts(use) {
    return withParsed(
      () => [`| ${this.#state.get("stages")}`, ...this.selectors],
      ({ stages }, ...sides) => sides.length && use(stages, sides),
    );
  }

  get #samples() {
    return KEYS.map((key) => this.#state.get(`${key}_sample`));
  }

  /** @param {Side} side @param {string} text */
  async #setSelector(side, text) {
    const typed = await parse(text);
    if (typed.source || typed.stages.length)
      await check(text, SIDE_CONTEXT + (typed.source ? "" : "{} "));
    if (typed.source === this.selectors[side] && !typed.stages.length) return this.refresh();
    await this.#withParts((stages) => {
      const source = typed.source || (typed.stages.length ? this.selectors[side] : "{}");
      const [baseline, comparison] = this.selectors.with(side, source);
      this.#state.set({
        baseline,
        new: comparison,
        stages: piped(withStages(stages, typed.stages)),
      });
    });
    // Until the new selector is parsed, the box keeps what was typed.
    await this.#withParts(() => {});
  }

  /** @param {(selector: Selector, side: number) => Selector | null} edit Null leaves a side alone. */
  #edit(edit) {
    this.#withParts((_, sides) => {
      const old = this.selectors;
      const texts = SIDES.map((side) => String(edit(selectorOf(sides[side]), side) ?? old[side]));
      if (texts.join() === old.join()) this.refresh();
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
