// What a diff found, and whether it can be believed.

import { button, sideTag } from "./controls.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { isDiff, setOf, sidesOf } from "./results.js";
import { amountText, plural, relativeText, spanText } from "./units.js";

/** @import { IconName } from "./icons.js" */
/** @import { Check, ProfileSet, Result } from "./types.js" */
/** @typedef {(stage: string) => void} ApplyFix */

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

/** @param {ProfileSet} set @param {Result} result */
export function setText(set, { unit }) {
  const total = set.profiles && set.total != null ? ` · ${amountText(set.total, unit)}` : "";
  return plural(set.profiles, "profile") + total;
}

/** What was selected, for a page that has no selector boxes. @param {Result} result */
export function setsLine(result) {
  const items = sidesOf(result).map((side) => {
    const set = setOf(result, side);
    const span = set.from && set.to ? ` · ${spanText(set.from, set.to)}` : "";
    const facts = h("span", { class: "faint" }, setText(set, result) + span);
    return h("div", {}, isDiff(result) && sideTag(side), h("code", {}, set.selector), facts);
  });
  return h("div", { class: "sets" }, items);
}

/** @param {string} title @param {string} value @param {string} remark @param {string} help */
const figure = (title, value, remark, help) =>
  h(
    "div",
    { title: help },
    h("dt", {}, title),
    h("dd", {}, h("strong", {}, value), h("span", {}, remark)),
  );

/** @param {Result} result */
function figures({ overall, scale, replicates, ruled_out_percent: ruledOut }) {
  const items = [];
  if (overall?.relative != null) {
    const { basis, relative, low, high } = overall;
    const interval =
      low == null || high == null ? "no interval" : `${relativeText(low)} to ${relativeText(high)}`;
    const help = "The change in total cost, with its 95% interval";
    items.push(figure(`Overall, ${basis}`, relativeText(relative), interval, help));
  }
  if (ruledOut != null && replicates) {
    const from = `${replicates.baseline} + ${replicates.new} replicates`;
    const help = `A larger rise is ruled out, as a share of the baseline, except in functions that grew. Each replicate is one ${replicates.unit}.`;
    items.push(figure("Rise at most", `${ruledOut.toFixed(1)}%`, from, help));
  }
  if (scale?.factor != null) {
    const help = "The comparison side is multiplied by this before it is compared";
    items.push(figure("Scale", `× ${Number(scale.factor.toPrecision(4))}`, scale.mode, help));
  }
  return h("dl", { class: "figures" }, items);
}

/** The engine's sentences put what can be typed in backticks. @param {string} text */
const prose = (text) =>
  text.split(/`([^`]+)`/).map((piece, i) => (i % 2 ? h("code", {}, piece) : piece));

/** Without the verdict, which the heading gives. A function's name keeps its case. @param {Result} result */
const summaryOf = ({ summary = "", verdict }) =>
  summary
    .replace(new RegExp(`^${verdict}: `, "i"), "")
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
  const { detail, fix, stage, status } = check;
  const kind = status === "fail" ? "primary" : "";
  return h(
    "li",
    {},
    checkTag(check),
    h("p", {}, prose(detail), fix && h("span", { class: "faint" }, prose(` ${fix}`))),
    stage && applyFix && button(`Apply: ${stage}`, () => applyFix(stage), { kind }),
  );
}

/** Failures and warnings are spelt out; the rest are a click away. @param {Check[]} checks @param {ApplyFix} [applyFix] */
function checkList(checks, applyFix) {
  /** @param {...Check["status"]} statuses */
  const having = (...statuses) =>
    statuses.flatMap((status) => checks.filter((check) => check.status === status));
  const [loud, quiet] = [having("fail", "warn"), having("waived", "ok", "unknown")];
  return [
    loud.length > 0 &&
      h(
        "ul",
        { class: "checks" },
        loud.map((check) => checkLine(check, applyFix)),
      ),
    quiet.length > 0 &&
      h(
        "details",
        {},
        h("summary", {}, loud.length ? "Other checks" : "Workload checks", quiet.map(checkTag)),
        h(
          "ul",
          { class: "checks" },
          quiet.map((check) => checkLine(check)),
        ),
      ),
  ];
}

/** The verdict of a diff; or for one set, nothing. @param {Result} result @param {ApplyFix} [applyFix] */
export function verdictCard(result, applyFix) {
  if (!result.verdict) return null;
  const [tone, picture] = VERDICTS[result.verdict];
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
        h("h2", {}, result.verdict),
        h("p", {}, prose(summaryOf(result))),
      ),
      figures(result),
    ),
    checkList(result.checks ?? [], applyFix),
  );
}

/** @param {Result} result */
export const warningLines = (result) =>
  result.warnings.map((text) => h("p", { class: "warning" }, icon("warning"), h("span", {}, text)));
