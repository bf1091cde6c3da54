// Takes the answer elsewhere: to the shell, a colleague, a dashboard or a file.

import { button, note } from "../../query/render/page/controls.js";
import { h } from "../../query/render/page/dom.js";
import { MOST_FUNCTIONS, countsOf, statementOf, without } from "./answer.js";
import { queryAs } from "./api.js";
import { anchorOf, menuItem, popUp, toast, toastError } from "./menu.js";
import { isView } from "./statement.js";

/** @import { UrlState } from "../../query/render/page/state.js" */
/** @import { Answer, Question } from "./answer.js" */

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

/** @param {Answer} answer @param {string} format */
function statementFor({ question, result, inverted, byTotal }, format) {
  if (result.view !== "tree") return statementOf(question);
  const bare = without(question, isView);
  if (GRAPH_FORMATS.includes(format)) return statementOf(bare, inverted ? "invert" : "");
  const rows = format === "csv" || format === "json" ? ` ${MOST_FUNCTIONS}` : "";
  return statementOf(bare, `top${rows}${byTotal ? " by total" : ""}`);
}

/** @param {UrlState} state @param {Answer} answer @param {string} format @param {string} extension */
async function download(state, answer, format, extension) {
  try {
    const options = { format, palette: state.get("palette"), colour_noise: state.get("noise") };
    const response = await queryAs(statementFor(answer, format), options);
    const href = URL.createObjectURL(await response.blob());
    const name = answer.question.selectors.length > 1 ? "diff" : "profile";
    h("a", { href, download: `${name}.${extension}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60e3);
  } catch (error) {
    toastError(error);
  }
}

/**
 * @param {UrlState} state @param {() => Answer | null} current
 * @param {(question: Question) => Record<string, string>} stateFor The page that asks it.
 */
export function shareButton(state, current, stateFor) {
  /** @param {Answer} answer */
  const items = (answer) => {
    const { result, question } = answer;
    const pinned = { ...stateFor(question), seen: countsOf(result) };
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
        menuItem({ text, detail, choose: () => download(state, answer, text, extension) }),
      ),
    ];
  };
  /** @param {Event} event */
  const open = (event) => {
    const answer = current();
    popUp(anchorOf(event), "Share", answer ? items(answer) : note("There is no answer to share."));
  };
  return button("Share", open, { icon: "share" });
}
