// The Explore page: one set of profiles. Its state is `q`, a statement.

import { fill, h } from "../../query/render/page/dom.js";
import { icon } from "../../query/render/page/icons.js";
import { NO_ZOOM } from "../../query/render/page/viewer.js";
import { statementOf, unfiltered, without } from "./data/answer.js";
import { Latest, query } from "./data/api.js";
import { countsOf } from "./data/sides.js";
import {
  Selector,
  argumentOf,
  check,
  isView,
  parse,
  piped,
  withSetting,
  withStages,
} from "./data/statement.js";
import { withParsed } from "./editing.js";
import { diffLink, statementLink } from "./links.js";
import { MOST_CHANGES, markLink, marksOf } from "./offers.js";
import { Outcome } from "./outcome.js";
import { Panel } from "./panel.js";
import { Pickers } from "./pickers.js";
import { shareButton } from "./share.js";
import { StageBar } from "./stage-bar.js";

/** @import { UrlState } from "../../query/render/page/state.js" */
/** @import { Answer } from "./data/answer.js" */
/** @import { Page } from "./main.js" */
/** @import { Edit, Stage, Statement } from "./data/statement.js" */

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
    this.#outcome = new Outcome(state, {
      panels: [this.#panel],
      pickers: this.#pickers,
      addStage: (text) => this.#stageBar.add(text),
      answered: (answer) => this.#markChanges(state.get("embed") ? null : answer),
    });

    const share = shareButton(state, this.#outcome, (_, { question }) => ({
      q: statementOf(question),
    }));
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

  update() {
    this.#outcome.ask(this.#state.get("q"), (signal) => this.#request(signal));
  }

  refresh() {
    this.#outcome.refresh();
  }

  /** @param {Statement} statement */
  #showControls(statement) {
    const { source, selector, stages } = (this.#shown = statement);
    document.title = `${source} · profdb`;
    this.#linkTo([source]);
    this.#pickers.show([selector ?? new Selector()]);
    this.#panel.show(source, selector, argumentOf(stages, "sample"));
    this.#stageBar.show(stages);
    this.#compare.href = diffLink(
      source,
      source,
      stages.filter((stage) => !isView(stage)),
    );
  }

  /** @param {(statement: Statement) => void} use */
  #withStatement(use) {
    return withParsed(() => [this.#state.get("q")], use);
  }

  /** @param {Statement} old @param {string} source @param {Stage[]} stages */
  #set(old, source, stages) {
    const moved = piped(stages) !== piped(old.stages);
    this.#state.set({ q: piped([source, ...stages]), ...(moved ? NO_ZOOM : {}) });
  }

  /** Any stages in the text take the place of those there. @param {string} text */
  async #setSource(text) {
    const typed = await parse(text);
    if (typed.source) await check(text);
    else if (typed.stages.length) await check(text, "{} ");
    await this.#withStatement((old) => {
      if (!typed.source && typed.stages.length)
        this.#set(old, old.source, withStages(old.stages, typed.stages));
      else if (typed.source === old.source && !typed.stages.length) this.refresh();
      else this.#set(old, typed.source || "{}", typed.stages.length ? typed.stages : old.stages);
    });
    // Until the new statement is parsed, the box keeps what was typed.
    await this.#withStatement(() => {});
  }

  /** @param {Edit} edit */
  #editSelector(edit) {
    this.#withStatement((old) => {
      const source = String(edit(old.selector ?? new Selector()));
      if (source === old.source) this.refresh();
      else this.#set(old, source, old.stages);
    });
  }

  /** @param {(stages: Stage[]) => Stage[]} edit */
  #editStages(edit) {
    this.#withStatement((old) => this.#set(old, old.source, edit(old.stages)));
  }

  /** Anything but a plain selector, such as a diff or a `let`, is resolved by the server first. @param {AbortSignal} signal */
  async #request(signal) {
    const text = this.#state.get("q");
    const parts = await parse(text);
    const { source, keyword, selector, stages } = parts;
    signal.throwIfAborted();
    this.#showControls(parts);
    await check(text);
    const statement = selector ? text : (await query(text, signal)).statement;
    if (statement === text && !keyword) return { selectors: [source], samples: [""], stages };
    location.replace(await statementLink(statement));
    return new Promise(() => {});
  }

  /** This can take a while, so the answer does not wait for it. @param {Answer | null} answer */
  #markChanges(answer) {
    const merged = answer && without(unfiltered(answer.question), ({ name }) => name === "each");
    const statement = merged && statementOf(merged, `changes ${MOST_CHANGES}`);
    /** @param {Awaited<ReturnType<typeof marksOf>>} marks */
    const show = (marks) => {
      this.#panel.chart.mark(marks);
      fill(this.#changeList, marks.map(markLink));
    };
    /** @param {AbortSignal} signal */
    const load = async (signal) => {
      show([]);
      return statement ? marksOf((await query(statement, signal)).rows) : [];
    };
    this.#changes.run(`${answer && countsOf(answer.result)} ${statement}`, load, show, () =>
      show([]),
    );
  }
}
