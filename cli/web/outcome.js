// Shows what was loaded, in all the parts of a page at once; or in none of them, and why.

import { button } from "../../query/render/page/controls.js";
import { fill, h } from "../../query/render/page/dom.js";
import { Report } from "../../query/render/page/report.js";
import { partOf } from "../../query/render/page/results.js";
import { asTyped, listAgain, load } from "./data/answer.js";
import { ApiError, Latest, SIGNED_OUT } from "./data/api.js";
import { agree, countsOf } from "./data/sides.js";
import { piped } from "./data/statement.js";
import { choicesFor } from "./pickers.js";
import { errorLines } from "./query-box.js";
import { sourceOf } from "./source.js";

/** @import { Child } from "../../query/render/page/dom.js" */
/** @import { UrlState } from "../../query/render/page/state.js" */
/** @import { Result } from "../../query/render/page/types.js" */
/** @import { Answer, Loaded, Request } from "./data/answer.js" */
/** @import { Panel } from "./panel.js" */
/** @import { Pickers } from "./pickers.js" */
/** @import { Pin } from "./data/sides.js" */

/**
 * @typedef {object} Parts
 * @property {Panel[]} panels
 * @property {Pickers} pickers
 * @property {(stage: string) => void} addStage
 * @property {() => Child} [prompt] Shown if only the sides were asked for.
 * @property {() => Child} [wayOut] Shown under a refusal.
 * @property {(answer: Answer | null) => void} [answered]
 */

// A range that is being filled would otherwise keep a page with open details loading.
const MOST_CATCH_UPS = 3;

/** @param {string} title @param {...(Child | Child[])} children */
export const notice = (title, ...children) =>
  h("section", { class: "card notice" }, h("h2", {}, title), ...children);

/** @param {unknown} error @param {() => void} again @param {Child} [wayOut] */
export function failure(error, again, wayOut) {
  if (error instanceof ApiError && error.status === SIGNED_OUT)
    return notice(
      "You are signed out",
      button("Sign in", () => location.reload(), { kind: "primary" }),
    );
  return notice("Nothing to show", errorLines(error), wayOut, button("Try again", again));
}

/** Warns if a link no longer selects what it did. @param {Result} result @param {string} seen */
function withDrift(result, seen) {
  if (!seen || seen === countsOf(result)) return result;
  const [then, now] = [seen, countsOf(result)].map((counts) => counts.replace(",", " + "));
  const warning = `profiles have come or gone since this link was copied: it selected ${then}, and now ${now}`;
  return { ...result, warnings: [warning, ...result.warnings] };
}

export class Outcome {
  #state;
  #parts;
  #embedded;
  #report;
  #loading = new Latest();
  #part = "";
  #key = "";
  #catchUps = 0;
  #askAgain = () => {};
  /** @type {{selectors: string, pins: Pin[]} | null} Kept until the selectors change, or a refresh. */
  #pinned = null;
  /** @type {Loaded | null} */
  #loaded = null;
  element = h("div", { class: "stack outcome" });

  /** @param {UrlState} state @param {Parts} parts */
  constructor(state, parts) {
    this.#state = state;
    this.#parts = parts;
    this.#embedded = state.get("embed") === "1";
    this.#report = new Report(state, this.#embedded ? undefined : parts.addStage);
  }

  /** Null while what is shown answers an earlier question. */
  get loaded() {
    return this.element.ariaBusy === "true" ? null : this.#loaded;
  }

  /** @param {string} key Says whether the request is a new one. @param {(signal: AbortSignal) => Promise<Request>} requestOf */
  ask(key, requestOf) {
    const moved = this.#key && key !== this.#key;
    this.#key = key;
    this.#catchUps = 0;
    this.#askAgain = () => this.#run(requestOf);
    if (moved) this.#state.set({ seen: "" }, { replace: true });
    if (this.#loaded && this.#part !== this.#state.get("part")) this.#show(this.#loaded);
    this.#run(requestOf);
  }

  /** Takes in the newest profiles. */
  refresh() {
    this.#pinned = null;
    this.#loading.cancel();
    this.#askAgain();
  }

  /**
   * Call it after asking more about what is shown. If late profiles have joined those, it loads the
   * page again, and gives true.
   */
  async catchUp() {
    const loaded = this.loaded;
    if (!loaded || agree(loaded.listing, await listAgain(loaded.pins))) return false;
    if (loaded === this.loaded && this.#catchUps++ < MOST_CATCH_UPS) {
      this.#loading.cancel();
      this.#askAgain();
    }
    return true;
  }

  /** @param {(signal: AbortSignal) => Promise<Request>} requestOf */
  #run(requestOf) {
    const [inverted, byTotal] = [
      this.#state.get("invert") === "1",
      this.#state.get("by") === "total",
    ];
    const options = { inverted, byTotal, charts: !this.#embedded };
    this.#loading.run(
      JSON.stringify([this.#key, options]),
      async (signal) => {
        this.element.ariaBusy = "true";
        if (!this.element.hasChildNodes()) fill(this.element, notice("Reading profiles…"));
        const request = await requestOf(signal);
        const kept =
          this.#pinned?.selectors === request.selectors.join() ? this.#pinned.pins : null;
        return Promise.all([
          load(request, kept, options, signal).catch((error) => asTyped(request, error, signal)),
          this.#embedded ? null : choicesFor(request.selectors, signal),
        ]);
      },
      ([loaded, choices]) => {
        if (choices) this.#parts.pickers.offer(choices);
        if (loaded instanceof ApiError) return this.#fail(loaded);
        this.element.ariaBusy = "false";
        this.#pinned = { selectors: loaded.request.selectors.join(), pins: loaded.pins };
        this.#show(loaded);
      },
      (error) => this.#fail(error),
    );
  }

  /** @param {unknown} error */
  #fail(error) {
    this.#loaded = null;
    this.element.ariaBusy = "false";
    for (const panel of this.#parts.panels) panel.showNothing();
    this.#parts.answered?.(null);
    fill(
      this.element,
      failure(error, () => this.refresh()),
    );
  }

  /** @param {Loaded} loaded */
  #show(loaded) {
    const { panels, prompt, wayOut, answered } = this.#parts;
    const answer = loaded.answer instanceof ApiError ? null : loaded.answer;
    this.#loaded = loaded;
    this.#part = this.#state.get("part");
    // Of `each`, the graph is one part, but the panels count the whole.
    const drawn = answer
      ? { ...answer.result, rows: partOf(answer.result, this.#part).rows }
      : undefined;
    panels.forEach((panel, side) => panel.showProfiles(loaded, side ? 1 : 0, drawn));
    answered?.(answer);
    if (answer) this.#showAnswer(answer, loaded.request);
    else if (loaded.answer)
      fill(
        this.element,
        failure(loaded.answer, () => this.refresh(), wayOut?.()),
      );
    else fill(this.element, prompt?.());
  }

  /** @param {Answer} answer @param {Request} request */
  #showAnswer(answer, { selectors, stages }) {
    const state = this.#state;
    const page = { state, addStage: this.#parts.addStage, catchUp: () => this.catchUp() };
    if (!this.#report.element.isConnected) fill(this.element, this.#report.element);
    this.#report.show(
      withDrift(answer.result, state.get("seen")),
      (part) => sourceOf(answer, part, page),
      {
        byTotal: answer.byTotal,
        caption: this.#embedded ? { selectors, stages: piped(stages) } : undefined,
      },
    );
  }
}
