// What a diff found, and whether it can be believed.

import { button, sideTag } from "./controls.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { isDiff, setOf, sidesOf, totalOf, verdictWords } from "./results.js";
import { amountText, numberText, plural, relativeText, spanText } from "./units.js";

/** @import { IconName } from "./icons.js" */
/** @import { Check, Result, Side } from "./types.js" */
/** @typedef {(stage: string) => void} ApplyFix */
/** @typedef {{selectors?: string[], stages?: string}} Caption As they were typed. */

/** @type {Record<string, [tone: string, icon: IconName]>} */
const VERDICTS = {
  regressed: ["bad", "up"],
  improved: ["good", "down"],
  unchanged: ["good", "tick"],
  mixed: ["plain", "swap"],
  inconclusive: ["plain", "question"],
  mismatch: ["doubt", "unequal"],
  comparison: ["doubt", "unequal"],
};

/** @type {Record<Check["status"], IconName>} */
const STATUS_ICONS = {
  ok: "tick",
  warn: "warning",
  fail: "close",
  waived: "minus",
  unknown: "question",
};

/**
 * "10 profiles · 15.9 s"; or, where stages leave a graph of less, "10 profiles · 3.19 s of 15.9 s".
 * @param {Result} result @param {Side} side @param {number} [matching] Before they were sampled.
 */
export function setText(result, side, matching = 0) {
  const { profiles, total } = setOf(result, side);
  const count =
    matching > profiles
      ? `${numberText(profiles)} of ${plural(matching, "profile")}`
      : plural(profiles, "profile");
  if (!profiles || total === null) return count;
  const root = result.view === "tree" && result.rows[0];
  const amounts = [root ? totalOf(root, side) : total, total];
  const texts = new Set(amounts.map((amount) => amountText(amount, result.unit)));
  const mean = result.kind === "gauge" && profiles > 1 ? " on average" : "";
  return `${count} · ${[...texts].join(" of ")}${mean}`;
}

/** What was selected. @param {Result} result @param {Caption} caption */
export function setsLine(result, { selectors, stages }) {
  const items = sidesOf(result).map((side) => {
    const { selector, from, to } = setOf(result, side);
    const span = from && to ? ` · ${spanText(from, to)}` : "";
    const facts = h("span", { class: "faint" }, setText(result, side) + span);
    const text = h("code", {}, selectors?.[side] ?? selector);
    return h("div", {}, isDiff(result) && sideTag(side), text, facts);
  });
  return h("div", { class: "sets" }, items, stages && h("code", {}, `| ${stages}`));
}

/** @param {Result} result */
function overallFigure({ overall }) {
  if (overall?.relative == null) return null;
  const { basis, relative, low, high } = overall;
  const interval =
    low !== null && high !== null && ` (${relativeText(low)} to ${relativeText(high)})`;
  return h(
    "p",
    { class: "overall faint", title: "The change in total cost, with its 95% interval" },
    "Overall ",
    h("strong", {}, relativeText(relative)),
    ` ${basis}`,
    interval,
  );
}

// Not the backticks inside a name, such as libc`read or List`1. ../text/markdown.c has the same rule.
const CODE = /(?<=^| )`((?:(?! `).)+?)`(?=[ .,;:)]|$)/;

/**
 * The engine's sentences put what can be typed in backticks. A stage there is one click away.
 * @param {string} text @param {ApplyFix} [applyFix]
 */
const prose = (text, applyFix) =>
  text.split(CODE).map((piece, i) => {
    if (i % 2 === 0) return piece;
    if (!applyFix || !piece.startsWith("| ")) return h("code", {}, piece);
    const stage = piece.slice("| ".length);
    return button(`Apply: ${stage}`, () => applyFix(stage), { kind: "inline" });
  });

/** Without the verdict, which the heading gives. A function's name keeps its case. @param {Result} result */
const summaryOf = ({ summary = "", verdict = "" }) =>
  summary
    .replace(new RegExp(`^${verdictWords(verdict)}: `, "i"), "")
    .replace(
      /^(the|these|there|no|an?|with|only|too) /,
      (word) => word[0].toUpperCase() + word.slice(1),
    );

/** @param {Check} check */
function checkTag({ name, status }) {
  const text = status === "ok" ? name : `${name}: ${status}`;
  return h("span", { class: `check ${status}` }, icon(STATUS_ICONS[status]), text);
}

/** @param {Check} check @param {ApplyFix} [applyFix] */
function checkLine(check, applyFix) {
  const { detail, fix } = check;
  const advice = fix && h("span", { class: "faint" }, prose(` ${fix}`, applyFix));
  return h("li", {}, checkTag(check), h("p", {}, prose(detail, applyFix), advice));
}

/** What the sentence of the verdict has not said. @param {Check} check @param {string} verdict */
const isCaution = ({ status }, verdict) =>
  status === "warn" || (status === "fail" && VERDICTS[verdict][0] !== "doubt");

/**
 * The verdict of a diff, and its cautions; the other checks are a click away. For one set, nothing.
 * @param {Result} result @param {ApplyFix} [applyFix]
 */
export function verdictCard(result, applyFix) {
  const { verdict, checks = [] } = result;
  if (!verdict) return null;
  const [tone, picture] = VERDICTS[verdict];
  const list = h("ul", { class: "checks" });
  const showChecks = (all = false) => {
    const shown = checks.filter((check) => all || isCaution(check, verdict));
    fill(
      list,
      shown.map((check) => checkLine(check, applyFix)),
    );
    toggle.ariaExpanded = String(all);
  };
  const toggle = button("Checks", () => showChecks(toggle.ariaExpanded !== "true"), {
    icon: "open",
    kind: "quiet small",
  });
  showChecks();
  return h(
    "section",
    { class: `card verdict ${tone}`, "aria-label": "Verdict" },
    h(
      "header",
      {},
      h("span", { class: "emblem" }, icon(picture)),
      h(
        "div",
        { role: "status" },
        h(
          "h2",
          {},
          verdictWords(verdict).replace(/^./, (letter) => letter.toUpperCase()),
        ),
        " ",
        h("p", {}, prose(summaryOf(result), applyFix)),
      ),
      overallFigure(result),
      toggle,
    ),
    list,
  );
}

/** @param {Result} result */
export const warningLines = (result) =>
  result.warnings.map((text) => h("p", { class: "warning" }, icon("warning"), h("span", {}, text)));
