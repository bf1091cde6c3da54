// The Diff page: two sets of profiles. Its state is `baseline`, `new`, their `_sample` counts and
// the `stages` that follow them.

import { button, sideTag } from "../../query/render/page/controls.js";
import { h } from "../../query/render/page/dom.js";
import { SIDES, SIDE_NAMES } from "../../query/render/page/results.js";
import { NO_ZOOM } from "../../query/render/page/viewer.js";
import { sourceText } from "./answer.js";
import { query } from "./api.js";
import { Selector, piped, quote, split, stagesOf, withStages } from "./language.js";
import { newestOffer, offersFor } from "./offers.js";
import { Outcome, notice } from "./outcome.js";
import { Panel } from "./panel.js";
import { Pickers } from "./pickers.js";
import { shareButton } from "./share.js";
import { StageBar } from "./stage-bar.js";

/** @import { UrlState } from "../../query/render/page/state.js" */
/** @import { Side } from "../../query/render/page/types.js" */
/** @import { Page } from "./main.js" */

const KEYS = ["baseline", "new"];
const AUTO_RANGES = ["[15m] offset 1h", "[15m]"];
const AUTO_TEXT = "The last 15 minutes, against 15 minutes an hour earlier";

/**
 * `sample` takes one count for both sides. For a count of its own, a side names the profiles that
 * `sample` would have chosen.
 * @param {string} text @param {string} count @param {AbortSignal} signal
 */
async function sampled(text, count, signal) {
  const selector = Selector.parse(text);
  if (!count || !selector) return text;
  const { rows } = await query(`${text} | sample ${count} | profiles`, signal);
  const ids = rows.map(({ id }) => id).join("|");
  return ids
    ? String(selector.with({ label: "id", operator: "=", value: ids, text: `id=${quote(ids)}` }))
    : text;
}

/** `scale 2` doubles the new side, so once that is the baseline it must halve the other. @param {string} stage */
function swapped(stage) {
  const factor = Number(/^scale\s+(\S+)$/.exec(stage)?.[1]);
  return factor > 0 ? `scale ${1 / factor}` : stage;
}

/** @implements {Page} */
export class DiffPage {
  #state;
  #panels;
  #stageBar;
  #outcome;
  #pickers;
  #prompted = "";

  /** @param {UrlState} state */
  constructor(state) {
    this.#state = state;
    this.#pickers = new Pickers((edit) => this.#edit(edit));
    this.#panels = SIDES.map(
      (side) =>
        new Panel({
          name: SIDE_NAMES[side],
          heading: [sideTag(side), SIDE_NAMES[side]],
          kind: `side-${side}`,
          setSelector: (text) => this.#setSelector(side, text),
          setSample: (count) => state.set({ [`${KEYS[side]}_sample`]: count }),
        }),
    );
    this.#stageBar = new StageBar(
      true,
      () => sourceText(this.selectors),
      (stages) => this.#setStages(stages),
    );
    this.#outcome = new Outcome(
      state,
      (stage) => this.#setStages(withStages(this.#stages, [stage])),
      () =>
        this.#parsed.every(({ range }, side) => range === AUTO_RANGES[side]) &&
        newestOffer(this.#parsed, (sides) => this.#compare(sides)),
    );

    /** @param {string[]} selectors */
    const stateFor = ([baseline, comparison]) => ({ baseline, new: comparison });
    this.pickers = this.#pickers.element;
    this.actions = [
      button("Auto-select", () => this.#autoSelect(), { icon: "history", title: AUTO_TEXT }),
      button("Swap sides", () => this.#swap(), { icon: "swap" }),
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

  /** @param {Selector} selector */
  start(selector) {
    this.#state.set({ baseline: String(selector), new: String(selector) }, { replace: true });
  }

  /** @param {boolean} withControls */
  update(withControls) {
    const { selectors } = this;
    const [samples, stages] = [this.#samples, this.#stages];
    document.title = `${selectors.join(" vs ")} · profdb`;
    if (selectors[0] === selectors[1] && samples[0] === samples[1]) {
      if (this.#prompted !== selectors[0]) this.#outcome.say(this.#prompt(selectors[0]));
      this.#prompted = selectors[0];
    } else {
      this.#prompted = "";
      this.#outcome.ask(JSON.stringify([selectors, samples, stages]), async (signal) => {
        if (samples[0] === samples[1])
          return { selectors, stages: samples[0] ? [`sample ${samples[0]}`, ...stages] : stages };
        return {
          selectors: await Promise.all(
            SIDES.map((side) => sampled(selectors[side], samples[side], signal)),
          ),
          stages,
        };
      });
    }
    if (!withControls) return;
    this.#pickers.show(selectors);
    for (const side of SIDES) this.#panels[side].show(selectors[side], samples[side]);
    this.#stageBar.show(stages);
  }

  get #stages() {
    return stagesOf(this.#state.get("stages"));
  }

  get #parsed() {
    return this.selectors.map((text) => Selector.parse(text) ?? new Selector());
  }

  get #samples() {
    return KEYS.map((key) => this.#state.get(`${key}_sample`));
  }

  /** @param {string[]} stages */
  #setStages(stages) {
    this.#state.set({ stages: piped(stages), ...NO_ZOOM });
  }

  /** @param {Side} side @param {string} text */
  #setSelector(side, text) {
    if (text === this.selectors[side]) return this.#refresh();
    const [selector, ...more] = split(text, "\\|");
    const [baseline, comparison] = this.selectors.with(side, selector || "{}");
    this.#state.set({ baseline, new: comparison, stages: piped(withStages(this.#stages, more)) });
  }

  /** @param {(selector: Selector, side: number) => Selector} edit */
  #edit(edit) {
    this.#compare(this.#parsed.map(edit));
  }

  /** @param {Selector[]} sides */
  #compare([baseline, comparison]) {
    this.#state.set({ baseline: String(baseline), new: String(comparison) });
  }

  #swap() {
    const [[a, b], [sampleA, sampleB]] = [this.selectors, this.#samples];
    const zooms = { zoom_a: this.#state.get("zoom_b"), zoom_b: this.#state.get("zoom_a") };
    this.#state.set({
      baseline: b,
      new: a,
      baseline_sample: sampleB,
      new_sample: sampleA,
      stages: piped(this.#stages.map(swapped)),
      ...zooms,
    });
  }

  #refresh() {
    for (const part of [...this.#panels, this.#pickers, this.#outcome]) part.forget();
    this.update(true);
  }

  #autoSelect() {
    const before = this.selectors.join();
    this.#edit((selector, side) => selector.withRange(AUTO_RANGES[side]));
    if (this.selectors.join() === before) this.#refresh();
  }

  /** Nothing can be learnt from a set against itself, so this offers others. @param {string} text */
  #prompt(text) {
    const selector = Selector.parse(text) ?? new Selector();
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
