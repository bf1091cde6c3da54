// Takes the answer elsewhere: to the shell, a colleague, a dashboard or a file.

import { button, note } from "../../query/render/page/controls.js";
import { h } from "../../query/render/page/dom.js";
import { MOST_FUNCTIONS, statementOf, topOf, unfiltered, without } from "./data/answer.js";
import { ApiError, queryAs } from "./data/api.js";
import { countsOf } from "./data/sides.js";
import { isView } from "./data/statement.js";
import { anchorOf, menuItem, popUp, toast, toastError } from "./menu.js";

/** @import { UrlState } from "../../query/render/page/state.js" */
/** @import { Answer } from "./data/answer.js" */
/** @import { Outcome } from "./outcome.js" */

/** @type {[name: string, extension: string, what: string][]} */
const FORMATS = [
  ["html", "html", "interactive, in one file"],
  ["svg", "svg", "a picture"],
  ["pprof", "pb.gz", "for go tool pprof"],
  ["folded", "folded", "for FlameGraph"],
  ["markdown", "md", "for a review"],
  ["text", "txt", "as the shell prints it"],
  ["csv", "csv", "the table"],
  ["json", "json", "the table and its header"],
];
const GRAPH_FORMATS = ["html", "svg", "pprof", "folded"];

/** @param {string} text @param {string} what */
async function copy(text, what) {
  try {
    await navigator.clipboard.writeText(text);
    toast(`Copied the ${what}`);
  } catch {
    // Pages on plain HTTP have no clipboard, unless they are on loopback.
    prompt(`Copy the ${what}:`, text);
  }
}

/** Invert is a way to look at stacks, so a file has them as they are. @param {Answer} answer @param {string} format */
function statementFor({ question, result, byTotal }, format) {
  if (result.view !== "tree") return statementOf(question);
  if (GRAPH_FORMATS.includes(format)) return statementOf(unfiltered(question));
  const count = topOf(question).count || (["csv", "json"].includes(format) && MOST_FUNCTIONS);
  const view = ["top", count, byTotal && "by total"].filter(Boolean).join(" ");
  return statementOf(without(question, isView), view);
}

/** @param {UrlState} state @param {Outcome} outcome @param {Answer} answer @param {string} format @param {string} extension */
async function download(state, outcome, answer, format, extension) {
  try {
    const response = await queryAs(statementFor(answer, format), {
      format,
      palette: state.get("palette"),
      colour_noise: state.get("noise"),
      inverted: answer.inverted ? "1" : "",
      by_total: answer.byTotal ? "1" : "",
    });
    const href = URL.createObjectURL(await response.blob());
    const name = answer.question.selectors.length > 1 ? "diff" : "profile";
    h("a", { href, download: `${name}.${extension}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60e3);
    if (await outcome.catchUp())
      toast("More profiles have arrived: the file and the page have them");
  } catch (error) {
    toastError(error);
  }
}

/**
 * @param {UrlState} state @param {Outcome} outcome
 * @param {(selectors: string[], answer: Answer) => Record<string, string>} stateFor The page with these selectors.
 */
export function shareButton(state, outcome, stateFor) {
  /** @param {Answer} answer @param {string[]} selectors With their times pinned. */
  const items = (answer, selectors) => {
    const { result, question } = answer;
    const pinned = { ...stateFor(selectors, answer), seen: countsOf(result) };
    const formats = FORMATS.filter(
      ([name]) => result.view === "tree" || name === "html" || !GRAPH_FORMATS.includes(name),
    );
    return [
      menuItem({
        text: "Copy statement",
        detail: "for the shell",
        choose: () => copy(statementOf(question), "statement"),
      }),
      menuItem({
        text: "Copy link",
        detail: "with times pinned",
        choose: () => copy(state.link(pinned), "link"),
      }),
      menuItem({
        text: "Copy embed link",
        detail: "the graph alone",
        choose: () => copy(state.link({ embed: "1" }), "link"),
      }),
      h("h3", {}, "Download"),
      ...formats.map(([text, extension, detail]) =>
        menuItem({ text, detail, choose: () => download(state, outcome, answer, text, extension) }),
      ),
    ];
  };
  /** @param {Event} event */
  const open = (event) => {
    const { answer = null, pins = [] } = outcome.loaded ?? {};
    const selectors = pins.map(({ text }) => text);
    const answered = answer && !(answer instanceof ApiError);
    popUp(
      anchorOf(event),
      "Share",
      answered ? items(answer, selectors) : note("There is no answer to share."),
    );
  };
  return button("Share", open, { icon: "share" });
}
