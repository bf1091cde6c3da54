// Chooses one set of profiles: selector, filters, time, chart and list. Explore has one, Diff two.

import { labelsText } from "../../query/render/page/columns.js";
import { button, dropDown, messageOf } from "../../query/render/page/controls.js";
import { fill, h, refill } from "../../query/render/page/dom.js";
import { setOf } from "../../query/render/page/results.js";
import { Table } from "../../query/render/page/table.js";
import { amountText, numberText, plural, timeText } from "../../query/render/page/units.js";
import { setText } from "../../query/render/page/verdict.js";
import { Latest, query } from "./api.js";
import { Chart, plotOf } from "./chart.js";
import { filterChips } from "./filters.js";
import { exploreLink } from "./links.js";
import { QueryBox } from "./query-box.js";
import { Selector, equalTo, rangeText } from "./statement.js";
import { timePicker } from "./time-picker.js";

/** @import { Choices } from "../../query/render/page/controls.js" */
/** @import { Child } from "../../query/render/page/dom.js" */
/** @import { Column } from "../../query/render/page/table.js" */
/** @import { ProfileSet, Result } from "../../query/render/page/types.js" */
/** @import { Edit } from "./statement.js" */

/**
 * @typedef {object} PanelOptions
 * @property {string} name
 * @property {Child | Child[]} heading
 * @property {string} kind A class, for its colour.
 * @property {Child} [action]
 * @property {(text: string) => void | Promise<void>} setSelector
 * @property {(edit: Edit) => void} edit
 * @property {(count: string) => void} setSample
 */

const MOST_PROFILES = 200;
// The chart goes this many times the range's length beyond each end, so that it can be widened.
const CONTEXT = 4;

/** @type {Choices} */
const SAMPLES = [
  ["", "All"],
  ...["1", "5", "10", "30", "100", "1000"].map(
    (count) => /** @type {[string, string]} */ ([count, count]),
  ),
];

/** A value of `series`. @param {number} value @param {Result} series */
function rateText(value, { type, unit, kind }) {
  if (kind === "gauge") return amountText(value, unit);
  const cores = type === "cpu" && unit === "nanoseconds";
  if (!cores) return `${amountText(value, unit)}/s`;
  const count = numberText(value / 1e9);
  return `${count} ${count === "1" ? "core" : "cores"}`;
}

/** Totals stand in for rates where the time that was profiled is unknown. @param {Result} series */
function costPlot(series) {
  return series.rows.some((row) => row.value !== null)
    ? plotOf(series, "value", (value) => rateText(value, series))
    : plotOf(series, "total", (total) => amountText(total, series.unit));
}

export class Panel {
  #options;
  #box;
  #chart;
  #profiles;
  #count = h("span", { class: "faint grow" });
  #time = h("div");
  #filters = h("div", { class: "chips grow" });
  #sample = h("div", { title: "How many of the matching profiles to merge, chosen repeatably" });
  #list = h("div", { class: "profiles", hidden: true });
  #listButton;
  #listing = new Latest();
  #series = new Latest();
  /** @type {Selector | null} */
  #selector = null;
  /** @type {ProfileSet | null} */
  #set = null;
  #drawn = "\0";

  /** @param {PanelOptions} options */
  constructor(options) {
    const { name, heading, kind, action, setSelector } = options;
    this.#options = options;
    this.#box = new QueryBox(`${name} selector`, 'cpu{service="shop"}[15m]', setSelector);
    this.#chart = new Chart(`${name} over time`, (from, to) => this.#setRange(rangeText(from, to)));
    this.#profiles = new Table(`${name} profiles`);
    this.#listButton = button("Profiles", () => this.#toggleList(), {
      icon: "open",
      kind: "quiet small",
    });
    this.#listButton.ariaExpanded = "false";
    this.#list.append(this.#profiles.element);
    this.element = h(
      "section",
      { class: `card panel ${kind}`, "aria-label": name, hidden: true },
      h("header", {}, h("h2", {}, heading), this.#count, this.#time, action),
      this.#box.element,
      h("div", { class: "line" }, this.#filters, this.#sample, this.#listButton),
      this.#chart.element,
      this.#list,
    );
  }

  get chart() {
    return this.#chart;
  }

  /** Asks again at the next `show`, as new profiles may have come. */
  forget() {
    this.#drawn = "\0";
    this.#listing.cancel();
  }

  /** @param {string} text @param {Selector | null} selector Its parts. @param {string} sample */
  show(text, selector, sample) {
    if (this.#drawn === `${sample} ${text}`) return;
    this.#drawn = `${sample} ${text}`;
    const { edit, setSample } = this.#options;
    this.#selector = selector;
    this.element.hidden = false;
    this.#box.show(text);
    refill(this.#filters, selector && filterChips(selector, edit));
    refill(
      this.#time,
      selector &&
        timePicker(
          selector.range,
          () => this.#set,
          (range) => this.#setRange(range),
        ),
    );
    refill(this.#sample, dropDown("Sample", SAMPLES, sample, setSample));
    this.#listing.run(
      text,
      (signal) => {
        fill(this.#count, "Loading…");
        this.#series.cancel();
        return query(`${text} | profiles ${MOST_PROFILES}`, signal);
      },
      (listing) => this.#showListing(listing),
      (error) => this.#showFailure(error),
    );
  }

  /** @param {string} range */
  #setRange(range) {
    if (this.#selector) this.#options.edit((selector) => selector.withRange(range));
  }

  #toggleList() {
    this.#list.hidden = !this.#list.hidden;
    this.#listButton.ariaExpanded = String(!this.#list.hidden);
  }

  /** @param {unknown} error */
  #showFailure(error) {
    this.#set = null;
    this.#box.showError(error);
    fill(this.#count);
    this.#chart.show(null);
    this.#profiles.show([], []);
  }

  /** @param {Result} listing */
  #showListing(listing) {
    const set = (this.#set = setOf(listing, 0));
    const widen =
      !set.profiles &&
      this.#selector?.range.text &&
      button("Try all time", () => this.#setRange(""), { kind: "link" });
    this.#box.showError(null);
    fill(this.#count, set.profiles ? setText(set, listing) : "No profiles match. ", widen);
    const older = set.profiles - listing.rows.length;
    const foot =
      older > 0 ? `${plural(older, "older profile")} not listed.` : set.profiles ? "" : "None.";
    this.#profiles.show(this.#profileColumns(listing), listing.rows, { foot });
    this.#loadChart(set);
  }

  /** @param {Result} listing @returns {Column[]} */
  #profileColumns({ unit }) {
    const alone = new Selector().withType(this.#selector?.type ?? "");
    const service = this.#selector?.matchers.filter(({ label }) => label === "service") ?? [];
    /** @param {string} id */
    const link = (id) =>
      exploreLink(String(alone.withMatchers([...alone.matchers, ...service, equalTo("id", id)])));
    return [
      {
        key: "time",
        title: "Time (UTC)",
        kind: "text",
        cell: (row) =>
          h("a", { href: link(row.id), title: "Open this profile alone" }, timeText(row.time)),
      },
      {
        key: "duration",
        title: "Duration",
        cell: (row) => (row.duration ? amountText(row.duration, "nanoseconds") : ""),
      },
      {
        key: "total",
        title: "Total",
        cell: (row) => (row.total == null ? "" : amountText(row.total, unit)),
      },
      { key: "labels", title: "Labels", kind: "text wide", cell: (row) => labelsText(row.labels) },
    ];
  }

  /** @param {ProfileSet} set */
  #loadChart(set) {
    const selector = this.#selector;
    if (!selector) return void this.#chart.show(null);
    const ranged = selector.range.text && set.from && set.to;
    const [from, to] = [set.from, set.to].map((time) => Date.parse(time ?? ""));
    const margin = CONTEXT * (to - from);
    const around = ranged
      ? selector.withRange(
          rangeText(Math.max(0, from - margin), Math.max(to, Math.min(to + margin, Date.now()))),
        )
      : selector;

    /** @param {AbortSignal} signal */
    const load = async (signal) => {
      // An empty range is still worth a chart, if there are profiles near it.
      const any =
        set.profiles || (ranged && (await query(`${around} | profiles 1`, signal)).rows.length);
      return any ? query(`${around} | series`, signal) : null;
    };
    /** @param {Result | null} series */
    const show = (series) => {
      const plot = series && costPlot(series);
      if (plot && ranged) {
        Object.assign(plot, {
          selected: [from, to],
          from: Math.min(from, plot.from),
          to: Math.max(to, plot.to),
        });
      }
      this.#chart.show(plot, ranged ? "No profiles at or near this time" : "No profiles");
    };
    this.#series.run(String(around), load, show, (error) =>
      this.#chart.show(null, messageOf(error)),
    );
  }
}
