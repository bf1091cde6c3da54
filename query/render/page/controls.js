// Small controls. Each carries a `data-key`, so that `refill` can keep the keyboard on it.

import { h } from "./dom.js";
import { icon } from "./icons.js";
import { SIDE_LETTERS } from "./results.js";

/** @import { Child } from "./dom.js" */
/** @import { IconName } from "./icons.js" */
/** @import { Side } from "./types.js" */
/** @typedef {[value: string, text: string][]} Choices */

/**
 * @param {string} text @param {(event: MouseEvent) => unknown} onclick
 * @param {{icon?: IconName, kind?: string, title?: string, pressed?: boolean}} options
 */
export function button(text, onclick, options = {}) {
  const attributes = {
    type: "button",
    class: `button ${options.kind ?? ""}`,
    title: options.title,
    "aria-pressed": options.pressed?.toString(),
    "data-key": text,
    onclick,
  };
  return h("button", attributes, options.icon && icon(options.icon), h("span", {}, text));
}

/** @param {IconName} name @param {string} label @param {() => unknown} onclick */
export function iconButton(name, label, onclick) {
  const attributes = { type: "button", class: "button quiet square", title: label, onclick };
  return h("button", { ...attributes, "aria-label": label, "data-key": label }, icon(name));
}

/**
 * A row of buttons, of which one is down.
 * @param {string} label @param {Choices} choices @param {string} chosen
 * @param {(value: string) => void} choose
 */
export function segmented(label, choices, chosen, choose) {
  return h(
    "div",
    { class: "segmented", role: "group", "aria-label": label },
    choices.map(([value, text]) =>
      button(text, () => choose(value), { pressed: value === chosen }),
    ),
  );
}

/**
 * A labelled drop-down. A `chosen` value that is not among the choices is shown all the same.
 * @param {string} label @param {Choices} choices @param {string} chosen
 * @param {(value: string) => void} choose
 */
export function dropDown(label, choices, chosen, choose) {
  const all = choices.some(([value]) => value === chosen)
    ? choices
    : [...choices, [chosen, chosen]];
  const select = h(
    "select",
    { "aria-label": label, "data-key": label, onchange: () => choose(select.value) },
    all.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
  return h("label", { class: "field" }, h("span", {}, label), select);
}

/** @param {string} label @param {(text: string) => void} onInput */
export function searchBox(label, onInput) {
  const input = h("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    spellcheck: "false",
    oninput: () => onInput(input.value),
  });
  return { input, element: h("label", { class: "search" }, icon("search"), input) };
}

/** @param {Side} side */
export const sideTag = (side) => h("span", { class: `side-tag side-${side}` }, SIDE_LETTERS[side]);

/** @param {string} text */
export const note = (text) => h("p", { class: "note" }, text);

/** @param {Child} text */
export const problem = (text) =>
  h("p", { class: "problem", role: "alert" }, icon("warning"), h("span", {}, text));

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
