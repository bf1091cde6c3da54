// Things that pop up under a button. The browser closes them on Escape or a click elsewhere.

import { messageOf, note, problem, searchBox } from "../../query/render/page/controls.js";
import { fill, h } from "../../query/render/page/dom.js";

/** @import { Child } from "../../query/render/page/dom.js" */
/** @typedef {{text: string, detail?: string, choose: () => unknown}} Item */

const MOST_ITEMS = 200;
const MARGIN = 8;

/** @param {Event} event */
export const anchorOf = (event) => /** @type {HTMLElement} */ (event.currentTarget);

/** @param {HTMLElement} anchor @param {string} label @param {...(Child | Child[])} children */
export function popUp(anchor, label, ...children) {
  const element = h(
    "div",
    { class: "popup", popover: true, role: "dialog", "aria-label": label, onkeydown: moveFocus },
    ...children,
  );
  element.addEventListener("toggle", () => element.matches(":popover-open") || element.remove());
  document.body.append(element);
  element.showPopover();
  const { left, bottom } = anchor.getBoundingClientRect();
  const rightmost = document.documentElement.clientWidth - element.offsetWidth - MARGIN;
  element.style.left = `${scrollX + Math.max(MARGIN, Math.min(left, rightmost))}px`;
  element.style.top = `${scrollY + bottom + 4}px`;
  stopsIn(element)[0]?.focus();
  return element;
}

/** @param {HTMLElement} element */
const stopsIn = (element) =>
  /** @type {HTMLElement[]} */ ([...element.querySelectorAll("input, button")]);

/** @param {KeyboardEvent} event */
function moveFocus(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const stops = stopsIn(anchorOf(event));
  stops[stops.findIndex((stop) => stop === event.target) + step]?.focus();
}

/** @param {Element} inside */
export const closePopUp = (inside) =>
  /** @type {HTMLElement | null} */ (inside.closest("[popover]"))?.hidePopover();

/** @param {Item} item */
export function menuItem({ text, detail, choose }) {
  const onclick = () => {
    closePopUp(element);
    choose();
  };
  const element = h(
    "button",
    { type: "button", class: "item", onclick },
    h("span", {}, text),
    h("small", {}, detail),
  );
  return element;
}

/** A list that typing narrows. @param {HTMLElement} anchor @param {string} label @param {Promise<Item[]>} loading */
export async function pick(anchor, label, loading) {
  const list = h("div", { class: "items" }, note("Loading…"));
  /** @type {Item[] | undefined} */
  let items;
  const show = () => {
    const wanted = search.input.value.toLowerCase();
    const fitting = items?.filter(({ text }) => text.toLowerCase().includes(wanted));
    if (!fitting) return;
    const remark =
      fitting.length > MOST_ITEMS
        ? "There are more: type to narrow."
        : fitting.length
          ? ""
          : "Nothing to choose.";
    fill(list, fitting.slice(0, MOST_ITEMS).map(menuItem), note(remark));
  };
  const search = searchBox(label, show);
  search.input.addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    list.querySelector("button")?.click();
  });
  popUp(anchor, label, search.element, list);
  try {
    items = await loading;
    show();
  } catch (error) {
    fill(list, problem(messageOf(error)));
  }
}

const toastPlace = h("div", { class: "toasts", role: "status" });

/** It stays until it is removed. @param {HTMLElement} element */
export function lastingToast(element) {
  if (!toastPlace.isConnected) document.body.append(toastPlace);
  return toastPlace.appendChild(element);
}

/** Says something for a moment; a failure stays longer. @param {Child} text */
export function toast(text, failed = false) {
  const element = lastingToast(failed ? problem(text) : h("p", {}, text));
  setTimeout(() => element.remove(), failed ? 12000 : 2500);
}

/** @param {unknown} error */
export const toastError = (error) => toast(messageOf(error), true);
