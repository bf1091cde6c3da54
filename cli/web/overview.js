// The first page: what has got worse, and then every service.

import { messageOf, problem } from "../../query/render/page/controls.js";
import { fill, h } from "../../query/render/page/dom.js";
import { plural, relativeText, timeText } from "../../query/render/page/units.js";
import { Latest, findings, query, services } from "./data/api.js";
import { statementLink } from "./links.js";
import { failure, notice } from "./outcome.js";
import { serviceTable } from "./services.js";

/** @import { Row } from "../../query/render/page/types.js" */
/** @import { Findings } from "./data/api.js" */
/** @import { Page } from "./main.js" */

const MOST_FINDINGS = 1000;
const FIRST_FINDINGS = 8;
const BARS = "▁▂▃▄▅▆▇█";
// As in query/result/result.h.
const CREEP_WORDS = " between the first day and the last";
const AGAIN_MILLISECONDS = { starting: 1000, failing: 5000, on: 15000 };

const REMARKS = {
  off: "In the last seven days. With profdb serve --watch they are found as profiles arrive, and told to webhooks.",
  starting: "The server is still looking over the last seven days.",
  failing: "Watching has failed, so this may be out of date. The server's log says why.",
  on: "The server looks as profiles arrive.",
};

/** A server that does not watch is asked to look now. @param {AbortSignal} signal @returns {Promise<Findings>} */
async function loadFindings(signal) {
  const known = await findings(signal);
  if (known.watching !== "off") return known;
  const { rows, warnings } = await query(`{}[7d] | regressions ${MOST_FINDINGS}`, signal);
  return { watching: "off", findings: rows, warnings };
}

/** @param {string} block */
function barOf(block) {
  const bar = h("i");
  bar.style.height = `${Math.max((100 * BARS.indexOf(block)) / (BARS.length - 1), 4)}%`;
  return bar;
}

/** @param {Row} row */
async function findingItem(row) {
  const { service, type, kind, name, time, detail, chart, statement } = row;
  const lead = kind === "leak" ? "leak since" : detail.includes(CREEP_WORDS) ? "since" : "at";
  const when = `${lead} ${timeText(time).slice(0, -3)} UTC`;
  return h(
    "li",
    {},
    h(
      "a",
      { href: await statementLink(statement) },
      h("strong", { class: "rise" }, relativeText(row.cost_percent / 100)),
      h(
        "span",
        { class: "grow" },
        h("span", { class: "cause" }, name ?? "Everything"),
        h("span", { class: "faint" }, ` in ${type}${service ? ` of ${service}` : ""}, ${when}`),
        h("span", { class: "detail" }, detail),
      ),
      h("span", { class: "bars" }, [...chart].map(barOf)),
    ),
  );
}

/** @param {string} summary @param {HTMLElement[]} items */
const folded = (summary, items) =>
  items.length > 0 && h("details", {}, h("summary", {}, summary), h("ul", {}, items));

/** @param {Findings} known */
async function findingsCard({ watching, findings: rows, warnings }) {
  const items = await Promise.all(rows.map(findingItem));
  const none = watching === "starting" ? "No findings so far" : "No open findings";
  return [
    h(
      "header",
      {},
      h("h2", {}, rows.length ? plural(rows.length, "open finding") : none),
      h("span", { class: watching === "failing" ? "warning" : "faint" }, REMARKS[watching]),
    ),
    h("ul", {}, items.slice(0, FIRST_FINDINGS)),
    folded(`${items.length - FIRST_FINDINGS} more`, items.slice(FIRST_FINDINGS)),
    folded(
      `Not judged: ${plural(warnings.length, "warning")}`,
      warnings.map((warning) => h("li", { class: "warning" }, warning)),
    ),
  ];
}

/** @implements {Page} */
export class OverviewPage {
  pickers = h("div");
  /** @type {HTMLElement[]} */
  actions = [];
  /** @type {HTMLElement[]} */
  controls = [];
  outcome = h("div", { class: "stack overview" });
  isEmpty = false;

  #welcome;
  #findings = h("section", { class: "card findings", "aria-label": "Findings" });
  #loadingServices = new Latest();
  #loadingFindings = new Latest();
  #shown = "";
  #timer = 0;

  /** @param {() => Promise<HTMLElement>} welcome What an empty database shows. */
  constructor(welcome) {
    this.#welcome = welcome;
  }

  start() {}

  update() {
    /** @param {AbortSignal} signal */
    const load = async (signal) => {
      fill(this.outcome, notice("Looking for profiles…"));
      const all = await services(signal);
      if (!all.length) return [await this.#welcome()];
      fill(this.#findings, h("header", {}, h("h2", {}, "Looking for regressions…")));
      this.#shown = "";
      this.#showFindings();
      return [this.#findings, serviceTable(all, signal)];
    };
    this.#loadingServices.run(
      "all",
      load,
      (parts) => fill(this.outcome, parts),
      (error) =>
        fill(
          this.outcome,
          failure(error, () => this.refresh()),
        ),
    );
  }

  refresh() {
    this.#loadingServices.cancel();
    this.update();
  }

  /** @param {number} delay */
  #showFindingsIn(delay) {
    this.#timer = window.setTimeout(() => this.#showFindings(), delay);
  }

  /** The card is left alone while it is right, so that what is open or focused stays so. */
  #showFindings() {
    /** @param {AbortSignal} signal */
    const load = async (signal) => {
      const known = await loadFindings(signal);
      const text = JSON.stringify(known);
      return { known, text, card: text !== this.#shown && (await findingsCard(known)) };
    };
    clearTimeout(this.#timer);
    this.#loadingFindings.cancel();
    this.#loadingFindings.run(
      "all",
      load,
      ({ known, text, card }) => {
        this.#shown = text;
        if (card) fill(this.#findings, card);
        if (known.watching !== "off") this.#showFindingsIn(AGAIN_MILLISECONDS[known.watching]);
      },
      (error) => {
        if (this.#shown) this.#showFindingsIn(AGAIN_MILLISECONDS.failing);
        this.#shown &&= "failed";
        fill(this.#findings, h("header", {}, h("h2", {}, "Findings"), problem(messageOf(error))));
      },
    );
  }
}
