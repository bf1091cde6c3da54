// The first page's table: each service with its cost, trend and latest version.

import { messageOf } from "../../query/render/page/controls.js";
import { fill, h, svg } from "../../query/render/page/dom.js";
import {
  NOTHING,
  numberText,
  relativeText,
  spanText,
  timeText,
} from "../../query/render/page/units.js";
import { query } from "./data/api.js";
import { costPlot } from "./data/plots.js";
import { exploreLink } from "./links.js";

/** @import { Service } from "./data/api.js" */
/** @import { Plot } from "./data/plots.js" */

const DAY = 86400e3;
const AT_ONCE = 2;
const [WIDTH, HEIGHT] = [240, 24];

/** @param {Plot["bars"]} bars */
const meanOf = (bars) => bars.reduce((sum, { value }) => sum + value, 0) / bars.length;

/** From zero, with a mark where the latest version came. @param {Plot} plot @param {number} deployed */
function sparkline({ bars, step, from, to }, deployed) {
  const highest = Math.max(...bars.map(({ value }) => value)) || 1;
  /** @param {number} time */
  const x = (time) => (((time - from) / (to - from)) * WIDTH).toFixed(1);
  const line = bars
    .map(({ time, value }) => {
      const y = (HEIGHT - 1 - (Math.max(value, 0) / highest) * (HEIGHT - 2)).toFixed(1);
      return bars.length > 1 ? `${x(time + step / 2)},${y}` : `0,${y} ${WIDTH},${y}`;
    })
    .join(" ");
  const ends = bars.length > 1 ? [x(from + step / 2), x(to - step / 2)] : [0, WIDTH];
  return svg(
    "svg",
    { class: "spark", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", role: "img" },
    svg("title", {}, spanText(from, to)),
    svg("polygon", { points: `${ends[0]},${HEIGHT} ${line} ${ends[1]},${HEIGHT}` }),
    svg("polyline", { points: line }),
    deployed >= from + step && svg("path", { d: `M${x(deployed)} 0v${HEIGHT}` }),
  );
}

/** Whole days, so that a daily cycle is no trend. @param {Plot} plot */
function daysOf({ bars, from, to }) {
  const last = meanOf(
    bars.filter(({ time }) => time >= Math.min(to - DAY, bars.at(-1)?.time ?? 0)),
  );
  const first = to - from >= 2 * DAY ? meanOf(bars.filter(({ time }) => time < from + DAY)) : 0;
  return { last, change: first > 0 ? last / first - 1 : NaN };
}

/** @param {string} time */
const minuteText = (time) => timeText(time).slice(0, -3);

/** Gives the row, and what fills in its figures. @param {Service} service */
function rowOf({ service, version, deployed, last, selector, profiles }) {
  const cost = h("td", { class: "figure" }, "…");
  const type = h("td", { class: "faint" });
  const trend = h("td");
  const change = h("td", { class: "figure" });
  const element = h(
    "tr",
    {},
    h("th", { scope: "row" }, h("a", { href: exploreLink(selector) }, service ?? "(no service)")),
    cost,
    type,
    trend,
    change,
    h("td", { class: "version" }, h("code", {}, version ?? NOTHING)),
    h("td", { class: "faint" }, deployed ? minuteText(deployed) : NOTHING),
    h("td", { class: "faint" }, minuteText(last)),
    h("td", { class: "figure faint" }, numberText(profiles)),
  );
  /** @param {AbortSignal} signal */
  const load = async (signal) => {
    try {
      const series = await query(`${selector} | series`, signal);
      const plot = costPlot(series);
      const days = plot && daysOf(plot);
      fill(type, series.type);
      fill(cost, plot && days ? plot.format(days.last) : NOTHING);
      fill(trend, plot && sparkline(plot, Date.parse(deployed ?? "")));
      fill(change, days && !Number.isNaN(days.change) ? relativeText(days.change) : NOTHING);
    } catch (error) {
      fill(cost, NOTHING);
      fill(trend, h("span", { class: "warning" }, messageOf(error)));
    }
  };
  return { element, load };
}

/** @type {[text: string, kind: string, title?: string][]} */
const HEADINGS = [
  ["Service", ""],
  ["Cost", "figure", "The mean over its last day"],
  ["Type", ""],
  ["Trend", "", "Its last seven days. The line marks the latest version"],
  ["Change", "figure", "Its last day against the first of those, load included"],
  ["Latest version", ""],
  ["Since (UTC)", ""],
  ["Last profile (UTC)", ""],
  ["Profiles", "figure"],
];

/** The figures come a few at a time, from the top. @param {Service[]} services @param {AbortSignal} signal */
export function serviceTable(services, signal) {
  const rows = services.map(rowOf);
  const waiting = rows.values();
  for (let i = 0; i < AT_ONCE; i++)
    (async () => {
      for (const row of waiting) if (!signal.aborted) await row.load(signal);
    })();
  const headings = HEADINGS.map(([text, kind, title]) => h("th", { class: kind, title }, text));
  return h(
    "section",
    { class: "card services" },
    h(
      "table",
      { "aria-label": "Services" },
      h("thead", {}, h("tr", {}, headings)),
      h(
        "tbody",
        {},
        rows.map(({ element }) => element),
      ),
    ),
  );
}
