// A tree and its function table, with their controls. The exported file and the served pages differ
// only in the Source that they give it.

import { functionColumns } from "./columns.js";
import { button, dropDown, messageOf, searchBox, segmented } from "./controls.js";
import { drawer } from "./details.js";
import { fill, h, refill } from "./dom.js";
import { Graphs, isSideBySide } from "./graphs.js";
import { SIDE_LETTERS, basisText, hasShares, isDiff, shareOf, sidesOf } from "./results.js";
import { Table } from "./table.js";
import { watchTheme } from "./theme.js";
import { ROOT } from "./tree.js";
import { amountText, numberText, percentText, plural } from "./units.js";

/** @import { Choices } from "./controls.js" */
/** @import { Details } from "./details.js" */
/** @import { Subject } from "./graphs.js" */
/** @import { UrlState } from "./state.js" */
/** @import { CallTree } from "./tree.js" */
/** @import { Result } from "./types.js" */

/**
 * @typedef {object} Source
 * @property {Subject} subject
 * @property {Result} table
 * @property {(name: string) => Details} details
 * @property {(tree: CallTree, node: number, again: boolean) => Promise<CallTree> | null} [refine]
 *   Fetches a tree with more of what was trimmed under a node; null if that has been done, unless
 *   it is wanted `again`.
 * @property {boolean} [canCompareTotals] Whether the page answers to the state's `by`.
 */

export const NO_ZOOM = { zoom: "", zoom_a: "", zoom_b: "" };

/** @type {Record<string, Choices>} */
// prettier-ignore
const CHOICES = {
  view: [["", "Merged"], ["side", "Side by side"]],
  width: [["", "Both sides"], ["new", "Comparison"], ["baseline", "Baseline"]],
  palette: [["", "Blue and red"], ["green", "Green and red"]],
  by: [["", "Self"], ["total", "Total"]],
};

// The table is slower to build than the graph is to mark, so it waits for a pause in typing.
const PAUSE_MILLISECONDS = 120;

/** A search is plain text or a regular expression, whichever matches. @param {string} text */
function matcher(text) {
  const lower = text.toLowerCase();
  /** @param {string} name */
  const contains = (name) => name.toLowerCase().includes(lower);
  try {
    const pattern = new RegExp(text, "i");
    return (/** @type {string} */ name) => contains(name) || pattern.test(name);
  } catch {
    return contains;
  }
}

export class Viewer {
  #state;
  /** @type {Source | null} */
  #source = null;
  /** What each part was last drawn for. */
  #drawn = { controls: "", search: "", table: "", drawer: "" };

  #views = h("div");
  #options = h("div", { class: "options" });
  #matched = h("output", { class: "faint grow" });
  #progress = h("output", { class: "faint" });
  #tableBar = h("div", { class: "pane-bar" });
  #drawer = h("div", { class: "drawer-place" });
  #search;
  #graphs;
  #table;
  #tableTimer = 0;
  /** Whose details are open. A new answer draws them again, but does not scroll the page. */
  #opened = "";
  /** @type {Element | null} What had the keyboard when the details were opened. */
  #opener = null;

  /** @param {UrlState} state */
  constructor(state) {
    this.#state = state;
    this.#search = searchBox("Search functions", (search) =>
      state.set({ search }, { replace: true }),
    );
    this.#graphs = new Graphs(state, (node) => this.#refine(node, true));
    this.#table = new Table("Functions", {
      sort: (sort) => state.set({ sort }, { replace: true }),
      choose: ({ name }) => this.#graphs.choose(name === state.get("function") ? "" : name),
      point: (row) => this.#graphs.link(row?.name ?? null),
    });
    const toolbar = h(
      "div",
      { class: "toolbar" },
      this.#views,
      this.#search.element,
      this.#matched,
      this.#progress,
      this.#options,
    );
    const functions = h("div", { class: "functions" }, this.#tableBar, this.#table.element);
    const body = h("div", { class: "viewer-body" }, this.#graphs.element, functions);
    this.element = h(
      "div",
      { class: "viewer" },
      h("section", { class: "card" }, toolbar, body),
      this.#drawer,
    );

    state.watch(() => this.#update());
    watchTheme(() => this.#update());
    addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      this.#search.input.select();
    });
    addEventListener("keydown", (event) => this.#closeOnEscape(event), { capture: true });
  }

  /** The details go before a zoom does, and after a menu or a list of suggestions. @param {KeyboardEvent} event */
  #closeOnEscape(event) {
    const above = document.querySelector(":popover-open, [role=combobox][aria-expanded=true]");
    if (event.key !== "Escape" || !this.#drawer.hasChildNodes() || above) return;
    event.preventDefault();
    event.stopPropagation();
    this.#state.set({ function: "" });
  }

  /** The element must be in the document by now. @param {Source} source */
  show(source) {
    this.#source = source;
    this.#drawn = { controls: "\0", search: "\0", table: "\0", drawer: "\0" };
    fill(this.#progress);
    this.#update();
  }

  #update() {
    const source = this.#source;
    if (!source || !this.element.isConnected) return;
    const state = this.#state;
    const { result, tree } = source.subject;
    const [search, chosen] = [state.get("search"), state.get("function")];
    this.element.dataset.view = isSideBySide(state, result) ? "side" : "merged";
    this.element.dataset.palette = isSideBySide(state, result) ? "teal" : state.get("palette");
    if (this.#search.input.value !== search) this.#search.input.value = search;

    const found = search ? tree.nodesWhere(matcher(search)) : null;
    // A search takes over the graph from a function that it does not match.
    const marked = chosen && matcher(search)(chosen);
    const named = marked ? tree.nodesNamed(chosen) : [];
    const trimmed =
      marked &&
      !named.length &&
      tree.trimmed &&
      "The chosen function's frames were trimmed: focus on it to see them";
    this.#showControls(source.subject);
    this.#graphs.show(source.subject, named.length ? named : found);
    const searched = this.#drawn.search !== search;
    if (found && !named.length && searched)
      for (const pane of this.#graphs.panes) pane.graph.reveal(found);
    this.#drawn.search = search;
    clearTimeout(this.#tableTimer);
    if (searched && this.#drawn.table !== "\0")
      this.#tableTimer = setTimeout(() => this.#showTable(source), PAUSE_MILLISECONDS);
    else this.#showTable(source);
    fill(this.#matched, trimmed || (found && matchedText(source.subject, found)));
    if (this.#drawn.drawer !== chosen) this.#showDrawer(source, chosen, named);
    for (const { zoom } of this.#graphs.panes) if (zoom !== ROOT) this.#refine(zoom, false);
  }

  /** @param {Source} source @param {string} name @param {number[]} nodes */
  #showDrawer({ subject, details }, name, nodes) {
    const focused = document.activeElement;
    const inside = this.#drawer.contains(focused);
    const closes = !name && this.#opened;
    this.#drawn.drawer = name;
    if (name && !inside) this.#opener = focused;
    fill(this.#drawer, name && drawer(this.#state, subject, details(name)));
    if (name && name !== this.#opened) this.#graphs.element.scrollIntoView({ block: "nearest" });
    this.#opened = name;
    for (const pane of this.#graphs.panes) pane.graph.reveal(nodes);
    if (!inside && !(closes && focused === document.body)) return;
    const opener = this.#opener;
    const usable = opener instanceof HTMLElement && opener.isConnected && opener !== document.body;
    (usable ? opener : this.#graphs.panes[0].graph.element).focus({ preventScroll: true });
  }

  /** @param {Subject} subject */
  #showControls({ result, noiseKnown }) {
    const state = this.#state;
    const settings = ["view", "width", "palette", "noise", "invert"]
      .map((key) => state.get(key))
      .join();
    if (this.#drawn.controls === settings) return;
    this.#drawn.controls = settings;
    /** @param {string} key */
    const setter = (key) => (/** @type {string} */ value) => state.set({ [key]: value });
    /** @param {string} text @param {string} key @param {string} title @param {Record<string, string>} also */
    const toggle = (text, key, title, also = {}) => {
      const pressed = state.get(key) === "1";
      return button(text, () => state.set({ [key]: pressed ? "" : "1", ...also }), {
        pressed,
        title,
      });
    };
    const diff = isDiff(result);
    const merged = diff && !isSideBySide(state, result);
    refill(this.#views, diff && segmented("View", CHOICES.view, state.get("view"), setter("view")));
    refill(
      this.#options,
      merged && dropDown("Width", CHOICES.width, state.get("width"), setter("width")),
      merged && dropDown("Palette", CHOICES.palette, state.get("palette"), setter("palette")),
      diff &&
        noiseKnown &&
        toggle("Colour noise", "noise", "Also colour changes that are within noise"),
      toggle(
        "Invert",
        "invert",
        "Put the functions that do the work first, and their callers below",
        NO_ZOOM,
      ),
    );
  }

  /** @param {Source} source */
  #showTable({ subject, table, canCompareTotals }) {
    const state = this.#state;
    const [search, order] = [state.get("search"), state.get("sort")];
    const key = `${order} ${search}`;
    if (this.#drawn.table !== key) {
      this.#drawn.table = key;
      const matches = matcher(search);
      const rows = table.rows.filter((row) => matches(row.name));
      const cut = table.rows_cut ? `${plural(table.rows_cut, "smaller function")} not listed.` : "";
      const foot = rows.length ? cut : `No function matches. ${cut}`;
      this.#table.show(functionColumns(table, subject.byTotal), rows, { order, foot });

      const count =
        table.rows_cut && !search
          ? `${numberText(rows.length)} of ${plural(rows.length + table.rows_cut, "function")}`
          : plural(rows.length, "function");
      const basis = isDiff(table) ? basisText(table) : "";
      const by = subject.byTotal ? "total" : "";
      const choice = canCompareTotals
        ? segmented("Compare by", CHOICES.by, by, (value) => state.set({ by: value }))
        : h("span", { class: "faint" }, `by ${by || "self"} cost`);
      refill(
        this.#tableBar,
        h("h3", {}, count),
        h("span", { class: "faint grow basis", title: basis }, basis),
        isDiff(table) && choice,
      );
    }
    this.#table.mark((row) => row.name === state.get("function"));
  }

  /** @param {number} node @param {boolean} again */
  async #refine(node, again) {
    const source = this.#source;
    if (!source) return;
    const { tree } = source.subject;
    if (!tree.rows.slice(node, tree.end[node]).some((row) => row.other)) return;
    if (!source.refine) {
      if (again)
        fill(
          this.#progress,
          "This file lacks the trimmed frames. Export `tree N` with a larger N.",
        );
      return;
    }
    const pending = source.refine(tree, node, again);
    if (!pending) return;
    fill(this.#progress, "Loading trimmed frames…");
    try {
      const finer = await pending;
      if (source !== this.#source) return;
      // Another part may have arrived meanwhile, and moved the nodes.
      const latest = source.subject.tree;
      source.subject.tree = latest.graft(latest.find(tree.address(node)), finer);
      fill(this.#progress);
      this.#update();
    } catch (error) {
      if (source === this.#source) fill(this.#progress, `Trimmed frames: ${messageOf(error)}`);
    }
  }
}

/** @param {Subject} subject @param {number[]} nodes */
function matchedText({ result, tree }, nodes) {
  if (!nodes.length)
    return tree.trimmed ? "No frame matches, trimmed ones aside" : "No frame matches";
  const totals = tree.totalsUnder(nodes);
  const shared = hasShares(result);
  const costs = sidesOf(result).map((side) => {
    const amount = amountText(totals[side], result.unit);
    if (isDiff(result)) return `${amount} in ${SIDE_LETTERS[side]}`;
    return shared ? percentText(shareOf(result, totals[side])) : amount;
  });
  // Trimmed frames may be negative where values cancel.
  if (!shared) return `Matched ${costs.join(", ")}${tree.trimmed ? ", trimmed frames aside" : ""}`;
  return `Matched ${tree.trimmed ? "at least " : ""}${costs.join(", ")}`;
}
