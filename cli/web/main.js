// The served pages' entry point: the frame that both share.

import { fill, h } from "../../query/render/page/dom.js";
import { icon } from "../../query/render/page/icons.js";
import { UrlState } from "../../query/render/page/state.js";
import { followTheme, themeButton } from "../../query/render/page/theme.js";
import { urlOf } from "./api.js";
import { DiffPage } from "./diff.js";
import { ExplorePage } from "./explore.js";
import { diffLink, exploreLink } from "./links.js";
import { notice } from "./outcome.js";
import { firstSelector } from "./pickers.js";
import { errorLines } from "./query-box.js";
import { acceptDrops, welcome } from "./upload.js";

/** @import { Selector } from "./statement.js" */

/**
 * @typedef {object} Page
 * @property {HTMLElement} pickers
 * @property {HTMLElement[]} actions
 * @property {HTMLElement[]} controls
 * @property {HTMLElement} outcome
 * @property {boolean} isEmpty Until the URL names some profiles.
 * @property {(selector: Selector) => void} start Puts a first selector in the URL.
 * @property {(withControls: boolean) => void} update Shows what the URL says.
 */

const state = new UrlState("search");
const embedded = state.get("embed") === "1";
const isDiff = location.pathname.endsWith("/diff");
/** @type {Page} */
const page = isDiff ? new DiffPage(state, linkTo) : new ExplorePage(state, linkTo);

const links = [
  h("a", { "aria-current": !isDiff && "page" }, icon("graph"), "Explore"),
  h("a", { "aria-current": isDiff && "page" }, icon("scales"), "Diff"),
];
const tools = h(
  "div",
  { class: "line grow" },
  page.pickers,
  h("span", { class: "grow" }),
  page.actions,
);
const logo = h("img", { src: urlOf("static/icon.svg"), alt: "" });
const top = h(
  "header",
  { class: "top" },
  h("h1", {}, logo, "profdb"),
  h("nav", {}, links),
  tools,
  themeButton(state),
);
const main = h("main", { class: "stack" });

async function startSomewhere() {
  fill(main, notice("Looking for profiles…"));
  try {
    const selector = await firstSelector();
    if (selector) page.start(selector);
    else fill(main, welcome());
  } catch (error) {
    fill(main, notice("The database could not be read", errorLines(error)));
  }
}

/** Each page's link opens it on these. @param {string[]} selectors */
function linkTo([first = "", second = first]) {
  links[0].href = exploreLink(second);
  links[1].href = diffLink(first, second);
}

function update() {
  tools.classList.toggle("idle", page.isEmpty);
  if (page.isEmpty) {
    linkTo([]);
    return void startSomewhere();
  }
  if (!page.outcome.isConnected) fill(main, embedded ? [] : page.controls, page.outcome);
  page.update(!embedded);
}

followTheme(state);
document.body.classList.toggle("embedded", embedded);
fill(document.body, !embedded && top, main);
if (!embedded) acceptDrops();
state.watch(update);
