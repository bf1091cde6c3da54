// Chooses one set of profiles: selector, filters, time, chart and list. Explore has one, Diff two.

import { labelsText } from "../../query/render/page/columns.js";
import { button, dropDown } from "../../query/render/page/controls.js";
import { fill, h, refill } from "../../query/render/page/dom.js";
import { setOf } from "../../query/render/page/results.js";
import { Table } from "../../query/render/page/table.js";
import { amountText, plural, timeText } from "../../query/render/page/units.js";
import { setText } from "../../query/render/page/verdict.js";
import { Chart } from "./chart.js";
import { Selector, equalTo, rangeText } from "./data/statement.js";
import { filterChips } from "./filters.js";
import { exploreLink } from "./links.js";
import { QueryBox } from "./query-box.js";
import { timePicker } from "./time-picker.js";

/** @import { Choices } from "../../query/render/page/controls.js" */
/** @import { Child } from "../../query/render/page/dom.js" */
/** @import { Column } from "../../query/render/page/table.js" */
/** @import { ProfileSet, Result, Side } from "../../query/render/page/types.js" */
/** @import { Loaded } from "./data/answer.js" */
/** @import { Edit } from "./data/statement.js" */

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

/** @type {Choices} */
const SAMPLES = [
  ["", "All"],
  ...["1", "5", "10", "30", "100", "1000"].map(
    (count) => /** @type {[string, string]} */ ([count, count]),
  ),
];

export class Panel {
  #options;
  #box;
  #chart;
  #profiles;
  #count = h("span", { class: "faint grow count" });
  #time = h("div");
  #filters = h("div", { class: "chips" });
  #sample = h("div", { title: "How many of the matching profiles to merge, chosen repeatably" });
  #list = h("div", { class: "profiles", hidden: true });
  #listButton;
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
      { class: `card panel ${kind}`, "aria-label": name },
      h("header", {}, h("h2", {}, heading), this.#count, this.#time, action),
      h("div", { class: "line selection" }, this.#box.element, this.#filters),
      h(
        "div",
        { class: "over-time" },
        this.#chart.element,
        h("div", {}, this.#sample, this.#listButton),
      ),
      this.#list,
    );
  }

  get chart() {
    return this.#chart;
  }

  /** Sets the controls. @param {string} text @param {Selector | null} selector Its parts. @param {string} sample */
  show(text, selector, sample) {
    if (this.#drawn === `${sample} ${text}`) return;
    this.#drawn = `${sample} ${text}`;
    const { edit, setSample } = this.#options;
    this.#selector = selector;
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
  }

  /** @param {string} range */
  #setRange(range) {
    if (this.#selector) this.#options.edit((selector) => selector.withRange(range));
  }

  #toggleList() {
    this.#list.hidden = !this.#list.hidden;
    this.#listButton.ariaExpanded = String(!this.#list.hidden);
  }

  showNothing() {
    this.#set = null;
    fill(this.#count);
    this.#chart.show(null);
    this.#profiles.show([], []);
  }

  /** @param {Loaded} loaded @param {Side} index @param {Result} [result] Says what the stages leave. */
  showProfiles({ pins, sides }, index, result) {
    const { listing, side, rows, matching, chart } = sides[index];
    const { profiles } = setOf(listing, side);
    this.#set = pins[index].set;
    const widen =
      pins[index].ranged && button("Try all time", () => this.#setRange(""), { kind: "link" });
    const text = result ? setText(result, index, matching) : setText(listing, side, matching);
    fill(this.#count, profiles ? text : ["No profiles match. ", widen]);
    const older = profiles - rows.length;
    const foot =
      older > 0 ? `${plural(older, "older profile")} not listed.` : profiles ? "" : "None.";
    this.#profiles.show(this.#profileColumns(listing), rows, { foot });
    if (typeof chart === "string") this.#chart.show(null, chart);
    else this.#chart.show(chart);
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
}
