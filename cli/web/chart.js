// Bars over time, in UTC. Dragging across them selects a range.
// A negative value is drawn at its size, as in the flame graph.

import { fill, h, svg } from "../../query/render/page/dom.js";
import { spanText, timeText } from "../../query/render/page/units.js";

/** @import { Plot } from "./data/plots.js" */
/** @typedef {{time: number, text: string, href: string}} Mark */

const [SECOND, MINUTE, HOUR, DAY] = [1e3, 60e3, 3600e3, 86400e3];
const TICK_STEPS = [
  ...[1, 5, 15, 30].flatMap((count) => [count * SECOND, count * MINUTE]),
  ...[1, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 7, 30, 90, 365].map((count) => count * DAY),
].sort((a, b) => a - b);
const TICK_SPACING = 90;
const [HEAD, AXIS] = [13, 13];
const SHORTEST_DRAG = 4;

/** @param {number} from @param {number} to @param {number} width */
function ticks(from, to, width) {
  const least = ((to - from) * TICK_SPACING) / width;
  const step = TICK_STEPS.find((size) => size >= least) ?? Math.ceil(least / DAY) * DAY;
  const list = [];
  for (let time = Math.ceil(from / step) * step; time < to; time += step) {
    const text = timeText(time);
    list.push({
      time,
      text: time % DAY === 0 ? text.slice(0, 10) : text.slice(11, step < MINUTE ? 19 : 16),
    });
  }
  return list;
}

/** The value furthest from 0. @param {Plot["bars"]} bars */
const peakOf = (bars) =>
  bars.reduce((peak, { value }) => (Math.abs(value) > Math.abs(peak) ? value : peak), 0);

export class Chart {
  /** @type {Plot | null} */
  #plot = null;
  /** @type {Mark[]} */
  #marks = [];
  /** @type {number | null} */
  #dragStart = null;
  #select;
  #picture = svg("svg");
  #brush = svg("rect", { class: "brush", y: HEAD - 2 });
  #readout = h("span", { class: "readout" });

  /** @param {string} label @param {(from: number, to: number) => void} [select] */
  constructor(label, select) {
    this.#select = select;
    this.element = h(
      "div",
      {
        class: select ? "chart selectable" : "chart",
        role: "group",
        "aria-label": label,
        onpointerdown: (event) => this.#press(event),
        onpointermove: (event) => this.#move(event),
        onpointerup: (event) => this.#release(event),
        onpointercancel: () => this.#draw(),
        onpointerleave: () => this.#rest(),
      },
      this.#picture,
      this.#readout,
    );
    new ResizeObserver(() => this.#draw()).observe(this.element);
  }

  /** @param {Plot | null} plot @param {string} remark What to say if there is none. */
  show(plot, remark = "") {
    this.#plot = plot;
    this.#draw();
    if (!plot) fill(this.#readout, remark);
    return this;
  }

  /** @param {Mark[]} marks */
  mark(marks) {
    this.#marks = marks;
    this.#draw();
  }

  #draw() {
    const plot = this.#plot;
    const { clientWidth: width, clientHeight: height } = this.element;
    this.#dragStart = null;
    this.element.classList.toggle("empty", !plot);
    if (!plot || !width) return fill(this.#picture);
    const floor = height - AXIS;
    /** @param {number} time */
    const x = (time) =>
      Math.max(0, Math.min(width, (width * (time - plot.from)) / (plot.to - plot.from)));
    const highest = plot.highest ?? Math.abs(peakOf(plot.bars));
    const [start, end] = plot.selected ?? [-Infinity, Infinity];

    const bars = plot.bars.map(({ time, value }) => {
      const wide = x(time + plot.step) - x(time);
      const tall = value ? Math.max(1, ((floor - HEAD) * Math.abs(value)) / highest) : 0;
      const kind = time + plot.step > start && time < end ? "bar" : "bar outside";
      return svg("rect", {
        class: kind,
        x: x(time),
        y: floor - tall,
        width: Math.max(1, wide > 3 ? wide - 1 : wide),
        height: tall,
      });
    });
    const labels = ticks(plot.from, plot.to, width)
      .filter(({ time }) => x(time) > 24 && x(time) < width - 56)
      .map(({ time, text }) =>
        svg("text", { x: x(time), y: height - 2, "text-anchor": "middle" }, text),
      );
    const marks = this.#marks
      .filter(({ time }) => time >= plot.from && time <= plot.to)
      .map(({ time, text, href }) =>
        svg(
          "a",
          { class: "mark", href, "aria-label": text, transform: `translate(${x(time)})` },
          svg("title", {}, text),
          svg("path", { d: `M0 8V${floor}M0 1l6 6-6 6-6-6z` }),
        ),
      );
    this.#brush.setAttribute("height", String(floor - HEAD + 2));
    this.#placeBrush(x(start), plot.selected ? x(end) : x(start));
    const axis = svg("path", { class: "axis", d: `M0 ${floor + 0.5}H${width}` });
    const zone = svg("text", { x: width, y: height - 2, "text-anchor": "end" }, "UTC");
    fill(this.#picture, this.#brush, bars, axis, labels, zone, marks);
    this.#rest();
  }

  /** @param {number} a @param {number} b */
  #placeBrush(a, b) {
    this.#brush.setAttribute("x", String(Math.min(a, b)));
    this.#brush.setAttribute("width", String(Math.abs(b - a)));
  }

  #rest() {
    if (!this.#plot) return;
    const { bars, format, from, to } = this.#plot;
    fill(this.#readout, `Peak ${format(peakOf(bars))} · ${spanText(from, to)}`);
  }

  /** @param {PointerEvent} event */
  #offsetOf(event) {
    const { left, width } = this.element.getBoundingClientRect();
    return Math.max(0, Math.min(width, event.clientX - left));
  }

  /** @param {Plot} plot @param {number} offset */
  #timeAt({ from, to }, offset) {
    return from + ((to - from) * offset) / this.element.clientWidth;
  }

  /** What a drag has covered, out to whole steps. @param {Plot} plot @param {number} a @param {number} b */
  #dragged(plot, a, b) {
    const [from, to] = [Math.min(a, b), Math.max(a, b)].map(
      (at) => this.#timeAt(plot, at) / plot.step,
    );
    return [Math.floor(from) * plot.step, Math.ceil(to) * plot.step];
  }

  /** @param {PointerEvent} event */
  #press(event) {
    const onMark = event.target instanceof Element && event.target.closest("a");
    if (!this.#select || !this.#plot || event.button !== 0 || onMark) return;
    this.#dragStart = this.#offsetOf(event);
    this.element.setPointerCapture(event.pointerId);
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const plot = this.#plot;
    if (!plot) return;
    const offset = this.#offsetOf(event);
    if (this.#dragStart !== null) {
      const [from, to] = this.#dragged(plot, this.#dragStart, offset);
      this.#placeBrush(this.#dragStart, offset);
      fill(this.#readout, spanText(from, to));
      return;
    }
    const at = this.#timeAt(plot, offset);
    const bar = plot.bars.find(({ time }) => time <= at && at < time + plot.step);
    fill(
      this.#readout,
      `${bar ? plot.format(bar.value) : "No profiles"} · ${timeText(bar?.time ?? at)} UTC`,
    );
  }

  /** @param {PointerEvent} event */
  #release(event) {
    const [plot, start, end] = [this.#plot, this.#dragStart, this.#offsetOf(event)];
    if (!plot || start === null) return;
    this.#dragStart = null;
    if (Math.abs(end - start) < SHORTEST_DRAG) return this.#draw();
    const [from, to] = this.#dragged(plot, start, end);
    this.#select?.(from, to);
  }
}
