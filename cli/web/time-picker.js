// Chooses a selector's range.

import { button, messageOf, problem } from "../../query/render/page/controls.js";
import { fill, h } from "../../query/render/page/dom.js";
import { spanText, timeText } from "../../query/render/page/units.js";
import { check, quote } from "./data/statement.js";
import { anchorOf, closePopUp, menuItem, popUp } from "./menu.js";

/** @import { ProfileSet } from "../../query/render/page/types.js" */
/** @import { Range } from "./data/statement.js" */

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

/** What is typed into a field, as the language writes it. @param {string} typed */
function timeLiteral(typed) {
  const text = typed
    .trim()
    .replace(
      /^([\d-]{10}) +(\d\d?)(:[\d:.]+)$/,
      (_, date, hour, rest) => `${date}T${hour.padStart(2, "0")}${rest}Z`,
    );
  return /^[\w:.+-]+$/.test(text) ? text : quote(text);
}

/** The range's ends, exactly; without one, whole seconds that hold its profiles. @param {Range} range @param {ProfileSet | null} set */
function endsOf(range, set) {
  if (!set?.from || !set.to) return [range.start || "now-1h", range.end || "now"];
  if (range.text) return [set.from, set.to];
  return [Date.parse(set.from), Date.parse(set.to) + 1000].map(timeText);
}

/** @param {Range} range @param {ProfileSet | null} set @param {(range: string) => void} choose */
function customRange(range, set, choose) {
  const ends = endsOf(range, set);
  const inputs = ends.map((end) =>
    h("input", {
      value: /T.*Z$/.test(end) ? timeText(end) : end,
      required: true,
      spellcheck: "false",
    }),
  );
  const error = h("div");
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    // A field shows whole seconds, so one that was left alone keeps the rest.
    const texts = inputs.map(({ value, defaultValue }, i) =>
      value === defaultValue ? ends[i] : value,
    );
    const text = `[${texts.map(timeLiteral).join(" .. ")}]`;
    const apply = () => {
      closePopUp(error);
      choose(text);
    };
    check(text, "{}").then(apply, (fault) => fill(error, problem(messageOf(fault))));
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
