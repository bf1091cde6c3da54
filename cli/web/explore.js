// The Explore page: one set of profiles. Its state is `q`, a statement.

import { fill, h } from "../../query/render/page/dom.js";
import { icon } from "../../query/render/page/icons.js";
import { NO_ZOOM } from "../../query/render/page/viewer.js";
import { Latest, query } from "./api.js";
import { diffLink, statementLink } from "./links.js";
import { MOST_CHANGES, markLink, marksOf } from "./offers.js";
import { Outcome } from "./outcome.js";
import { Panel } from "./panel.js";
import { Pickers } from "./pickers.js";
import { shareButton } from "./share.js";
import { StageBar } from "./stage-bar.js";
import {
  Selector,
  argumentOf,
  isView,
  parse,
  piped,
  withParsed,
  withSetting,
} from "./statement.js";

/** @import { UrlState } from "../../query/render/page/state.js" */
/** @import { Page } from "./main.js" */
/** @import { Edit, Stage, Statement } from "./statement.js" */

/** @implements {Page} */
export class ExplorePage {
  #state;
  #linkTo;
  #panel;
  #stageBar;
  #outcome;
  #pickers;
  #compare = h("a", { class: "button primary" }, icon("scales"), "Compare with…");
  #changeList = h("div", { class: "chips steps" });
  #changes = new Latest();
  /** @type {Statement | null} What the controls show. */
  #shown = null;

  /** @param {UrlState} state @param {(selectors: string[]) => void} linkTo */
  constructor(state, linkTo) {
    this.#state = state;
    this.#linkTo = linkTo;
    this.#pickers = new Pickers((edit) => this.#editSelector(edit));
    this.#panel = new Panel({
      name: "Selection",
      heading: "Selection",
      kind: "",
      action: this.#compare,
      setSelector: (text) => this.#setSource(text),
      edit: (edit) => this.#editSelector(edit),
      setSample: (count) => this.#editStages((stages) => withSetting(stages, "sample", count)),
    });
    this.#panel.element.append(this.#changeList);
    this.#stageBar = new StageBar(
      false,
      () => this.#shown?.source ?? "",
      (edit) => this.#editStages(edit),
    );
    this.#outcome = new Outcome(
      state,
      (text) => this.#stageBar.add(text),
      () => this.#refresh(),
    );

    const share = shareButton(
      state,
      () => this.#outcome.answer,
      ({ selectors, stages }) => ({ q: piped([...selectors, ...stages]) }),
    );
    this.pickers = this.#pickers.element;
    this.actions = [share];
    this.controls = [this.#panel.element, this.#stageBar.element];
    this.outcome = this.#outcome.element;
  }

  get isEmpty() {
    return !this.#state.get("q");
  }

  /** @param {Selector} selector */
  start(selector) {
    this.#state.set({ q: String(selector) }, { replace: true });
  }

  /** @param {boolean} withControls */
  update(withControls) {
    /** @type {Statement | undefined} */
    let current;
    this.#withStatement((statement) => {
      current = statement;
      document.title = `${statement.source} · profdb`;
      this.#linkTo([statement.source]);
      // A `diff` or a `let` leads to another address, so it needs controls only to be put right.
      if (withControls && !statement.keyword) this.#showControls(statement);
    });
    this.#outcome.ask(this.#state.get("q"), (signal) =>
      this.#question(signal).catch((error) => {
        if (withControls && current && !signal.aborted) this.#showControls(current);
        throw error;
      }),
    );
  }

  /** @param {Statement} statement */
  #showControls(statement) {
    const { source, selector, stages } = (this.#shown = statement);
    const withoutView = stages.filter((stage) => !isView(stage));
    this.#pickers.show([selector ?? new Selector()]);
    this.#panel.show(source, selector, argumentOf(stages, "sample"));
    this.#stageBar.show(stages);
    this.#compare.href = diffLink(source, source, withoutView);
    this.#markChanges(source, withoutView);
  }

  /** @param {(...statements: Statement[]) => void} use @param {...string} more Parsed too. */
  #withStatement(use, ...more) {
    return withParsed(() => [this.#state.get("q"), ...more], use);
  }

  /** @param {Statement} old @param {string} source @param {Stage[]} stages */
  #set(old, source, stages) {
    const moved = piped(stages) !== piped(old.stages);
    this.#state.set({ q: piped([source, ...stages]), ...(moved ? NO_ZOOM : {}) });
  }

  /** Any stages in the text take the place of those there. @param {string} text */
  #setSource(text) {
    const set = this.#withStatement((old, { source, stages }) => {
      if (text === old.source) this.#refresh();
      else this.#set(old, source || "{}", stages.length ? stages : old.stages);
    }, text);
    // Until the new statement is parsed, the box keeps what was typed.
    return set.then(() => this.#withStatement(() => {}));
  }

  /** @param {Edit} edit */
  #editSelector(edit) {
    this.#withStatement((old) => {
      const source = String(edit(old.selector ?? new Selector()));
      if (source === old.source) this.#refresh();
      else this.#set(old, source, old.stages);
    });
  }

  /** @param {(stages: Stage[]) => Stage[]} edit */
  #editStages(edit) {
    this.#withStatement((old) => this.#set(old, old.source, edit(old.stages)));
  }

  #refresh() {
    for (const part of [this.#panel, this.#pickers, this.#outcome]) part.forget();
    this.#changes.cancel();
    this.update(this.controls[0].isConnected);
  }

  /** Anything but a plain selector, such as a diff or a `let`, is resolved by the server first. @param {AbortSignal} signal */
  async #question(signal) {
    const text = this.#state.get("q");
    const { source, keyword, selector, stages } = await parse(text);
    const statement = selector ? text : (await query(text, signal)).statement;
    if (statement === text && !keyword) return { selectors: [source], stages };
    location.replace(await statementLink(statement));
    return new Promise(() => {});
  }

  /** @param {string} source @param {Stage[]} stages */
  #markChanges(source, stages) {
    const merged = stages.filter(({ name }) => name !== "each");
    const statement = piped([source, ...merged, `changes ${MOST_CHANGES}`]);
    /** @param {Awaited<ReturnType<typeof marksOf>>} marks */
    const show = (marks) => {
      this.#panel.chart.mark(marks);
      fill(this.#changeList, marks.map(markLink));
    };
    /** @param {AbortSignal} signal */
    const load = async (signal) => {
      show([]);
      return marksOf((await query(statement, signal)).rows);
    };
    // A selection that cannot be searched has its error shown by the outcome.
    this.#changes.run(statement, load, show, () => show([]));
  }
}
