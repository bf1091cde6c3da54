// The served pages' entry point: the frame that they share.

import { button, iconButton } from "../../query/render/page/controls.js";
import { fill, h } from "../../query/render/page/dom.js";
import { icon } from "../../query/render/page/icons.js";
import { UrlState } from "../../query/render/page/state.js";
import { followTheme, themeButton } from "../../query/render/page/theme.js";
import { session, signOut, urlOf } from "./data/api.js";
import { DiffPage } from "./diff.js";
import { ExplorePage } from "./explore.js";
import { diffLink, exploreLink, overviewLink } from "./links.js";
import { toastError } from "./menu.js";
import { failure, notice } from "./outcome.js";
import { OverviewPage } from "./overview.js";
import { firstSelector } from "./pickers.js";
import { acceptDrops, uploadButton, welcome } from "./upload.js";

/** @import { Selector } from "./data/statement.js" */

/**
 * @typedef {object} Page
 * @property {HTMLElement} pickers
 * @property {HTMLElement[]} actions
 * @property {HTMLElement[]} controls
 * @property {HTMLElement} outcome
 * @property {boolean} isEmpty Until the URL names some profiles.
 * @property {(selector: Selector) => void} start Puts a first selector in the URL.
 * @property {() => void} update Shows what the URL says.
 * @property {() => void} refresh Takes in the newest profiles.
 */

const state = new UrlState("search");
const embedded = state.get("embed") === "1";
const isDiff = location.pathname.endsWith("/diff");
const isOverview = location.pathname.endsWith("/") && !state.get("q") && !embedded;
/** @type {Page} */
const page = isOverview
  ? new OverviewPage(async () => welcome(await mayUpload))
  : new (isDiff ? DiffPage : ExplorePage)(state, linkTo);

const links = [
  h("a", { "aria-current": isOverview && "page" }, icon("up"), "Overview"),
  h("a", { "aria-current": !isDiff && !isOverview && "page" }, icon("graph"), "Explore"),
  h("a", { "aria-current": isDiff && "page" }, icon("scales"), "Diff"),
  h("a", { href: urlOf("targets") }, icon("clock"), "Targets"),
];
const tools = h(
  "div",
  { class: "line grow" },
  page.pickers,
  h("span", { class: "grow" }),
  page.actions,
  iconButton("refresh", "Refresh", () => page.refresh()),
);
const account = h("div", { class: "line" });
const logo = h("img", { src: urlOf("static/icon.svg"), alt: "" });
const top = h(
  "header",
  { class: "top" },
  h("h1", {}, logo, "profdb"),
  h("nav", {}, links),
  tools,
  account,
  themeButton(state),
);
const main = h("main", { class: "stack" });

/** Offers what this visitor may do, and gives whether that includes uploading. */
async function showAccount() {
  const { signed_in: signedIn, writes } = await session();
  const leave = () =>
    signOut()
      .catch(toastError)
      .then(() => location.reload());
  fill(account, writes && uploadButton(), signedIn && button("Sign out", leave, { kind: "quiet" }));
  if (writes) acceptDrops();
  return writes;
}

// If this fails, so does the rest of the page, which says why.
const mayUpload = embedded ? false : showAccount().catch(() => false);

async function startSomewhere() {
  fill(main, notice("Looking for profiles…"));
  try {
    const selector = await firstSelector();
    if (selector) page.start(selector);
    else fill(main, welcome(await mayUpload));
  } catch (error) {
    fill(
      main,
      failure(error, () => location.reload()),
    );
  }
}

/** Each page's link opens it on these. @param {string[]} selectors */
function linkTo([first = "", second = first]) {
  links[0].href = overviewLink();
  links[1].href = exploreLink(second);
  links[2].href = diffLink(first, second);
}

function update() {
  tools.classList.toggle("idle", page.isEmpty);
  if (page.isEmpty || isOverview) linkTo([]);
  if (page.isEmpty) return void startSomewhere();
  if (!page.outcome.isConnected) fill(main, embedded ? [] : page.controls, page.outcome);
  page.update();
}

followTheme(state);
document.body.classList.toggle("embedded", embedded);
fill(document.body, !embedded && top, main);
state.watch(update);
