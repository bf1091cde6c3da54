// The Explore page: one set of profiles. Its state is `q`, a statement.

import { fill, h } from "../../query/render/page/dom.js";
import { icon } from "../../query/render/page/icons.js";
import { NO_ZOOM } from "../../query/render/page/viewer.js";
import { Latest, query } from "./api.js";
import {
  Selector,
  argumentOf,
  isView,
  keywordOf,
  piped,
  split,
  withSetting,
  withStages,
} from "./language.js";
import { diffLink, statementLink } from "./links.js";
import { MOST_CHANGES, markLink, markOf } from "./offers.js";
import { Outcome } from "./outcome.js";
import { Panel } from "./panel.js";
import { Pickers } from "./pickers.js";
import { shareButton } from "./share.js";
import { StageBar } from "./stage-bar.js";

/** @import { UrlState } from "../../query/render/page/state.js" */
/** @import { Row } from "../../query/render/page/types.js" */
/** @import { Page } from "./main.js" */

/** @implements {Page} */
export class ExplorePage {
  #state;
  #panel;
  #stageBar;
  #outcome;
  #pickers;
  #compare = h("a", { class: "button primary" }, icon("scales"), "Compare with…");
  #changeList = h("div", { class: "chips steps" });
  #changes = new Latest();

  /** @param {UrlState} state */
  constructor(state) {
    this.#state = state;
    this.#pickers = new Pickers((edit) =>
      this.#set(String(edit(Selector.parse(this.#selector) ?? new Selector()))),
    );
    this.#panel = new Panel({
      name: "Selection",
      heading: "Selection",
      kind: "",
      action: this.#compare,
      setSelector: (text) => {
        const [selector, ...stages] = split(text, "\\|");
        if (text === this.#selector) this.#refresh();
        else this.#set(selector || "{}", stages.length ? stages : this.#stages);
      },
      setSample: (count) => this.#set(this.#selector, withSetting(this.#stages, "sample", count)),
    });
    this.#panel.element.append(this.#changeList);
    this.#stageBar = new StageBar(
      false,
      () => this.#selector,
      (stages) => this.#set(this.#selector, stages),
    );
    this.#outcome = new Outcome(state, (stage) =>
      this.#set(this.#selector, withStages(this.#stages, [stage])),
    );

    const share = shareButton(
      state,
      () => this.#outcome.answer,
      ([selector]) => ({ q: piped([selector, ...this.#stages]) }),
    );
    this.pickers = this.#pickers.element;
    this.actions = [share];
    this.controls = [this.#panel.element, this.#stageBar.element];
    this.outcome = this.#outcome.element;
  }

  get selectors() {
    return this.#state.get("q") ? [this.#selector] : [];
  }

  /** @param {Selector} selector */
  start(selector) {
    this.#state.set({ q: String(selector) }, { replace: true });
  }

  /** @param {boolean} withControls */
  update(withControls) {
    document.title = `${this.#selector} · profdb`;
    // These lead to another address, so they need controls only to be put right.
    const passing = /^(let|diff)\s/.test(this.#selector);
    this.#outcome.ask(this.#state.get("q"), (signal) =>
      this.#question(signal).catch((error) => {
        if (withControls && !signal.aborted) this.#showControls();
        throw error;
      }),
    );
    if (withControls && !passing) this.#showControls();
  }

  #showControls() {
    const [selector, stages] = [this.#selector, this.#stages];
    this.#pickers.show([selector]);
    this.#panel.show(selector, argumentOf(stages, "sample"));
    this.#stageBar.show(stages);
    this.#compare.href = diffLink(
      selector,
      selector,
      stages.filter((stage) => !isView(stage)),
    );
    this.#markChanges();
  }

  get #selector() {
    return split(this.#state.get("q"), "\\|")[0];
  }

  get #stages() {
    return split(this.#state.get("q"), "\\|").slice(1).filter(Boolean);
  }

  /** @param {string} selector */
  #set(selector, stages = this.#stages) {
    const moved = piped(stages) !== piped(this.#stages);
    this.#state.set({ q: piped([selector, ...stages]), ...(moved ? NO_ZOOM : {}) });
  }

  #refresh() {
    for (const part of [this.#panel, this.#pickers, this.#outcome]) part.forget();
    this.#changes.cancel();
    this.update(true);
  }

  /** Anything but a plain selector, such as a diff or a `let`, is resolved by the server first. @param {AbortSignal} signal */
  async #question(signal) {
    if (Selector.parse(this.#selector))
      return { selectors: [this.#selector], stages: this.#stages };
    const text = this.#state.get("q");
    const { statement } = await query(text, signal);
    if (statement === text && !statement.startsWith("diff"))
      return { selectors: [this.#selector], stages: this.#stages };
    location.replace(statementLink(statement));
    return new Promise(() => {});
  }

  #markChanges() {
    const stages = this.#stages.filter((stage) => !isView(stage) && keywordOf(stage) !== "each");
    const statement = piped([this.#selector, ...stages, `changes ${MOST_CHANGES}`]);
    /** @param {Row[]} rows */
    const show = (rows) => {
      const marks = rows.map(markOf);
      this.#panel.chart.mark(marks);
      fill(this.#changeList, marks.map(markLink));
    };
    /** @param {AbortSignal} signal */
    const load = async (signal) => {
      show([]);
      return (await query(statement, signal)).rows;
    };
    // A selection that cannot be searched has its error shown by the outcome.
    this.#changes.run(statement, load, show, () => show([]));
  }
}
