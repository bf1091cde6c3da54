// A selector's matchers as chips, which pick from the values that the data has.

import { button, iconButton } from "../../query/render/page/controls.js";
import { h } from "../../query/render/page/dom.js";
import { icon } from "../../query/render/page/icons.js";
import { plural } from "../../query/render/page/units.js";
import { query } from "./data/api.js";
import { equalTo, labelText } from "./data/statement.js";
import { anchorOf, pick } from "./menu.js";

/** @import { Child } from "../../query/render/page/dom.js" */
/** @import { Edit, Matcher, Selector } from "./data/statement.js" */
/** @typedef {(edit: Edit) => void} Change */

// These have pickers at the top of the page.
const SHARED = ["service", "event_type"];

/** @param {Selector} selector */
export const filtersOf = (selector) =>
  selector.matchers.filter(({ label }) => !SHARED.includes(label));

/** The values that a label has, once its own matchers are set aside. @param {Selector} selector @param {string} label @param {AbortSignal} [signal] */
export async function valuesOf(selector, label, signal) {
  const { rows } = await query(`${selector.without(label)} | values ${labelText(label)}`, signal);
  return rows.filter(({ value }) => value);
}

/** @param {Child} content @param {string} what @param {() => void} remove */
export const chip = (content, what, remove) =>
  h("span", { class: "chip" }, content, iconButton("close", `Remove ${what}`, remove));

/** @param {HTMLElement} anchor @param {Selector} selector @param {string} label @param {Change} change */
function pickValue(anchor, selector, label, change) {
  const items = valuesOf(selector, label).then((rows) =>
    rows.map(({ value, profiles }) => ({
      text: value,
      detail: plural(profiles, "profile"),
      choose: () => change((current) => current.with(equalTo(label, value))),
    })),
  );
  pick(anchor, `Value of ${label}`, items);
}

/** @param {HTMLElement} anchor @param {Selector} selector @param {Change} change */
function pickLabel(anchor, selector, change) {
  const items = query(`${selector} | labels`).then(({ rows }) =>
    rows
      .filter(({ name }) => !SHARED.includes(name))
      .map(({ name, values }) => ({
        text: name,
        detail: plural(values, "value"),
        choose: () => pickValue(anchor, selector, name, change),
      })),
  );
  pick(anchor, "Label", items);
}

/** @param {Selector} selector @param {Matcher} matcher @param {Change} change */
function matcherChip(selector, matcher, change) {
  const { label, operator, value, text } = matcher;
  const content = h(
    "button",
    {
      type: "button",
      title: `Choose another ${label}`,
      "data-key": `filter ${label}`,
      onclick: (event) => pickValue(anchorOf(event), selector, label, change),
    },
    h("span", { class: "faint" }, `${label} ${operator} `),
    h("strong", {}, value),
    icon("open"),
  );
  return chip(content, text, () =>
    change((current) =>
      current.withMatchers(current.matchers.filter((each) => each.text !== text)),
    ),
  );
}

/** @param {Selector} selector @param {Change} change */
export const filterChips = (selector, change) => [
  ...filtersOf(selector).map((matcher) => matcherChip(selector, matcher, change)),
  button("Filter", (event) => pickLabel(anchorOf(event), selector, change), {
    icon: "plus",
    kind: "quiet small",
  }),
];
