// A sortable table whose rows can be chosen. It adds rows as they are scrolled to.

import { fill, h, refill } from "./dom.js";

/** @import { Child } from "./dom.js" */
/** @import { Row } from "./types.js" */

/**
 * @typedef {object} Column
 * @property {string} key Names it in a sort order.
 * @property {string} title
 * @property {(row: Row) => Child | Child[]} cell
 * @property {(row: Row) => number | string | null} [value] To sort by; otherwise `row[key]`.
 * @property {string} [kind] The cells' class: "name" takes the room that is left, "text" is flush
 *   left, and anything else is a number.
 * @property {string} [help]
 */

/**
 * @typedef {object} TableListener
 * @property {(order: string) => void} [sort] A key, with "-" before it for the largest first.
 * @property {(row: Row) => void} [choose]
 * @property {(row: Row | null) => void} [point]
 */

const BATCH = 36;

/** Rows with no value come last. @param {Row[]} rows @param {Column[]} columns @param {string} order */
function sorted(rows, columns, order) {
  const column = columns.find(({ key }) => key === order.replace(/^-/, ""));
  if (!column) return rows;
  const valueOf = column.value ?? ((/** @type {Row} */ row) => row[column.key]);
  const direction = order.startsWith("-") ? -1 : 1;
  return rows
    .map((row) => ({ row, value: valueOf(row) ?? null }))
    .sort(({ value: a }, { value: b }) => {
      if (a === null || b === null) return Number(a === null) - Number(b === null);
      return a === b ? 0 : a < b ? -direction : direction;
    })
    .map(({ row }) => row);
}

export class Table {
  #head = h("thead");
  #body = h("tbody", { onkeydown: (event) => this.#press(event) });
  #foot = h("p", { class: "note" });
  #nearEnd = new IntersectionObserver((seen) => seen.at(-1)?.isIntersecting && this.#addBatch());
  #listener;
  /** @type {Column[]} */
  #columns = [];
  /** @type {Row[]} */
  #rows = [];
  /** @type {(row: Row) => boolean} */
  #isChosen = () => false;

  /** @param {string} label @param {TableListener} listener */
  constructor(label, listener = {}) {
    this.#listener = listener;
    const table = h("table", { "aria-label": label }, this.#head, this.#body);
    this.element = h("div", { class: "table" }, table, this.#foot);
  }

  /** @param {Column[]} columns @param {Row[]} rows @param {{order?: string, foot?: string}} options */
  show(columns, rows, { order = "", foot = "" } = {}) {
    this.#columns = columns;
    this.#rows = sorted(rows, columns, order);
    const headings = columns.map((column) => this.#heading(column, order));
    // Scrolling first lays nothing out, as nothing has changed yet.
    this.element.scrollTop = 0;
    refill(this.#head, h("tr", {}, headings));
    fill(this.#body);
    fill(this.#foot, foot);
    this.#addBatch();
    return this;
  }

  /** @param {(row: Row) => boolean} isChosen */
  mark(isChosen) {
    this.#isChosen = isChosen;
    [...this.#body.rows].forEach((line, i) => {
      const current = String(isChosen(this.#rows[i]));
      if (line.ariaCurrent !== current) line.ariaCurrent = current;
    });
  }

  /** @param {Column} column @param {string} order */
  #heading({ key, title, kind, help }, order) {
    const { sort } = this.#listener;
    const cycle = kind === "name" || kind === "text" ? [key, `-${key}`] : [`-${key}`, key];
    const onclick = () => sort?.(cycle[cycle.indexOf(order) + 1] ?? "");
    const direction = order === key ? "ascending" : order === `-${key}` && "descending";
    return h(
      "th",
      { scope: "col", class: kind, title: help, "aria-sort": direction },
      sort ? h("button", { type: "button", "data-key": key, onclick }, title) : title,
    );
  }

  #addBatch() {
    const from = this.#body.rows.length;
    const lines = this.#rows.slice(from, from + BATCH).map((row) => this.#line(row));
    this.#body.append(...lines);
    // One stop for Tab; the arrow keys do the rest.
    if (from === 0 && lines.length && this.#listener.choose) lines[0].tabIndex = 0;
    this.#nearEnd.disconnect();
    if (from + BATCH < this.#rows.length) this.#nearEnd.observe(lines[BATCH - 1]);
  }

  /** @param {Row} row */
  #line(row) {
    const { choose, point } = this.#listener;
    const attributes = {
      tabindex: choose && -1,
      "aria-current": String(this.#isChosen(row)),
      onclick: choose && (() => choose(row)),
      onpointerenter: point && (() => point(row)),
      onpointerleave: point && (() => point(null)),
    };
    const cells = this.#columns.map(({ kind, cell }) => h("td", { class: kind }, cell(row)));
    return h("tr", attributes, cells);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const line = event.target;
    if (!(line instanceof HTMLTableRowElement)) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) this.#body.rows[line.sectionRowIndex + step]?.focus();
    else if (event.key === "Enter" || event.key === " ") line.click();
    else return;
    event.preventDefault();
  }
}
