// Chooses a selector's range.

import { button, problem } from "../../query/render/page/controls.js";
import { fill, h } from "../../query/render/page/dom.js";
import { spanText, timeText } from "../../query/render/page/units.js";
import { anchorOf, closePopUp, menuItem, popUp } from "./menu.js";
import { quote } from "./statement.js";

/** @import { ProfileSet } from "../../query/render/page/types.js" */
/** @import { Range } from "./statement.js" */

const PRESETS = new Map([
  ["[5m]", "Last 5 minutes"],
  ["[15m]", "Last 15 minutes"],
  ["[1h]", "Last hour"],
  ["[6h]", "Last 6 hours"],
  ["[1d]", "Last 24 hours"],
  ["[7d]", "Last 7 days"],
  ["", "All time"],
]);

/** @param {Range} range */
function describe({ text, duration, start = "", end = "", offset }) {
  if (PRESETS.has(text)) return PRESETS.get(text) ?? "";
  if (duration) return offset ? `${duration}, ending ${offset} ago` : `Last ${duration}`;
  const exact = [start, end].every(
    (time) => /T.*Z$|^\d{4}-\d\d-\d\d$/.test(time) && Date.parse(time),
  );
  return exact && !offset ? spanText(start, end) : text;
}

/** @param {Range} range @param {ProfileSet | null} set @param {(range: string) => void} choose */
function customRange(range, set, choose) {
  const known =
    set?.from && set.to
      ? [Date.parse(set.from), Date.parse(set.to) + (range.text ? 0 : 1000)].map(timeText)
      : null;
  const texts = known ?? [range.start || "now-1h", range.end || "now"];
  const inputs = texts.map((value) => h("input", { value, required: true, spellcheck: "false" }));
  const error = h("div");
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    const [from, to] = inputs.map(({ value }) =>
      value.trim().replace(/^([\d-]{10}) ([\d:.]+)$/, "$1T$2Z"),
    );
    if (/Z$/.test(from) && /Z$/.test(to) && Date.parse(from) >= Date.parse(to)) {
      fill(error, problem("The end must come after the start."));
      return;
    }
    closePopUp(anchorOf(event));
    choose(
      `[${[from, to].map((end) => (/^[\w:.+-]+$/.test(end) ? end : quote(end))).join(" .. ")}]`,
    );
  };
  return h(
    "form",
    { class: "stack", onsubmit },
    h("label", {}, "From (UTC)", inputs[0]),
    h("label", {}, "To (UTC)", inputs[1]),
    h("small", { class: "faint" }, "2026-01-02 07:31, or now-1d"),
    error,
    h("button", { class: "button primary" }, "Apply"),
  );
}

/**
 * @param {Range} range @param {() => ProfileSet | null} currentSet What the range came to.
 * @param {(range: string) => void} choose
 */
export function timePicker(range, currentSet, choose) {
  /** @param {Event} event */
  const open = (event) => {
    const presets = [...PRESETS].map(([value, text]) =>
      menuItem({ text, choose: () => choose(value) }),
    );
    const content = h(
      "div",
      { class: "time-picker" },
      h("div", {}, presets),
      customRange(range, currentSet(), choose),
    );
    popUp(anchorOf(event), "Time range", content);
  };
  const element = button(describe(range), open, { icon: "clock", title: "Time range" });
  element.dataset.key = "time";
  return element;
}
