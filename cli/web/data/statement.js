// A statement in parts, to edit and write back. Only the server reads the language.

import { ApiError, spansOf } from "./api.js";

/** @typedef {{text: string, label: string, operator: string, value: string}} Matcher */
/** @typedef {{text: string, name: string, role?: string, arguments?: string[]}} Stage */
/** @typedef {{text: string, duration?: string, start?: string, end?: string, offset?: string}} Range */
/** @typedef {(selector: Selector) => Selector} Edit */

/**
 * @typedef {object} Statement
 * @property {string} source What comes before the stages.
 * @property {string} keyword "diff", "let" or "".
 * @property {Selector[]} sides Empty unless the source parses.
 * @property {Selector | null} selector Null if the source is anything but one selector.
 * @property {Stage[]} stages
 * @property {number} statements
 * @property {import("./api.js").Fault | null} error
 */

// A label or type like this needs no quotes.
const PLAIN_NAME = /^(?!(let|diff|vs|offset)$)[A-Za-z_][\w.:]*$/;

/** @type {Map<string, Promise<Statement>>} */
const parsed = new Map();

/** @param {string} text @returns {Promise<Statement>} */
async function load(text) {
  const { source, stages, statements, error } = await spansOf(text);
  const sides = source.selectors.map(
    ({ name, matchers, range }) => new Selector(name, matchers, range),
  );
  const selector = (!source.keyword && statements <= 1 && sides[0]) || null;
  return {
    source: source.text,
    keyword: source.keyword,
    sides,
    selector,
    stages,
    statements,
    error,
  };
}

/** Asks once for each text. For stages alone, start it with a `|`. @param {string} text */
export function parse(text) {
  const statement = parsed.get(text) ?? load(text);
  parsed.set(text, statement);
  statement.catch(() => parsed.delete(text));
  return statement;
}

/**
 * Throws what is wrong with some text of the user's, placed in that text alone.
 * @param {string} text @param {string} context What it follows in one statement; none for a script.
 */
export async function check(text, context = "") {
  const { error, statements } = await parse(context + text);
  /** @type {Statement["error"]} */
  const fault =
    context && statements > 1 ? { message: "a second statement cannot go here" } : error;
  if (!fault) return;
  const column =
    fault.line === 1 ? Math.max(1, (fault.column ?? 0) - context.length) : fault.column;
  throw Object.assign(new ApiError({ ...fault, column }, 400), { statement: text });
}

/**
 * Results spell a byte that is not UTF-8 as \xff, and so does the language: that stays as it is.
 * @param {string} text
 */
export function quote(text) {
  const escaped = text.replace(/"|\\(?!x[89a-f][\da-f])/g, "\\$&");
  return `"${escaped.replaceAll("\n", "\\n").replaceAll("\r", "\\x0d").replaceAll("\0", "\\x00")}"`;
}

/** @param {string} name */
export const labelText = (name) => (PLAIN_NAME.test(name) ? name : quote(name));

/** A pattern that has no meaning but this text. @param {string} text */
export const literally = (text) => text.replace(/[\\^$.|?*+()[\]{}]/g, "\\$&");

/** A frame pattern for one function and no other. @param {string} name */
export function exactly(name) {
  // No regex can spell a byte that is not UTF-8, but a whole name matches as it is.
  if (/\\x[89a-f][\da-f]/.test(name)) return quote(name);
  return quote(`^${literally(name)}$`);
}

/** @param {(string | Stage)[]} parts */
export const piped = (parts) =>
  parts
    .map((part) => (typeof part === "string" ? part : part.text))
    .filter(Boolean)
    .join(" | ");

/** @param {Stage} stage */
export const isView = (stage) => stage.role === "view";

/** Not for a view. @param {string} name @param {string} argument @returns {Stage} */
export const newStage = (name, argument) => ({ name, text: `${name} ${argument}` });

/** What follows the last such stage's name, as typed. @param {Stage[]} stages @param {string} name */
export const argumentOf = (stages, name) =>
  stages
    .findLast((stage) => stage.name === name)
    ?.text.slice(name.length)
    .trim() ?? "";

/** Adds the stages that are not there yet, keeping one view at most, last. @param {Stage[]} stages @param {Stage[]} more */
export function withStages(stages, more) {
  /** @param {Stage} stage */
  const gives = ({ name }) => more.some((other) => other.name === name && other.role === "setting");
  const kept = stages.filter((stage) => !gives(stage));
  const all = [...kept, ...more.filter(({ text }) => !kept.some((stage) => stage.text === text))];
  return [...all.filter((stage) => !isView(stage)), ...all.filter(isView).slice(-1)];
}

/**
 * Replaces the last stage that has this name; with no argument, removes it.
 * @param {Stage[]} stages @param {string} name @param {string} argument
 */
export function withSetting(stages, name, argument) {
  const stage = argument ? [newStage(name, argument)] : [];
  const at = stages.findLastIndex((each) => each.name === name);
  return at < 0 ? withStages(stages, stage) : stages.toSpliced(at, 1, ...stage);
}

/** Matches just this value, whatever is in it. @param {string} label @param {string} value @returns {Matcher} */
export function equalTo(label, value) {
  const operator = /[|*?]|^-$/.test(value) ? "==" : "=";
  return { label, operator, value, text: labelText(label) + operator + quote(value) };
}

/** Matches any of these values, whatever is in them. @param {string} label @param {string[]} values @returns {Matcher} */
export function anyOf(label, values) {
  const items = values.map((value) =>
    quote(value)
      .slice(1, -1)
      .replace(/[|*?]|^-$/g, "\\$&"),
  );
  const text = `${labelText(label)}="${items.join("|")}"`;
  return { label, operator: "=", value: values.join("|"), text };
}

/** @param {(Selector | string)[]} selectors One, or a diff's two. */
export const sourceText = (selectors) =>
  selectors.length > 1 ? `diff ${selectors.join(" vs ")}` : String(selectors[0]);

/** @param {number | string} time Milliseconds, or RFC 3339. */
const timeLiteral = (time) =>
  typeof time === "string" ? time : new Date(time).toISOString().replace(".000", "");

/** @param {number | string} from @param {number | string} to */
export const rangeText = (from, to) => `[${timeLiteral(from)} .. ${timeLiteral(to)}]`;

/** A selector in parts. Each change makes a new one. */
export class Selector {
  /** @param {string} name @param {Matcher[]} matchers @param {Range} range With any offset. */
  constructor(name = "", matchers = [], range = { text: "" }) {
    this.name = name;
    this.matchers = matchers;
    this.range = range;
  }

  toString() {
    const inside = this.matchers.map(({ text }) => text).join(", ");
    return this.name + (inside || !this.name ? `{${inside}}` : "") + this.range.text;
  }

  get type() {
    return this.name || this.required("event_type");
  }

  /** What the label must equal, or "". @param {string} label */
  required(label) {
    return (
      this.matchers.find((each) => each.label === label && /^==?$/.test(each.operator))?.value ?? ""
    );
  }

  /** @param {string} type */
  withType(type) {
    const { matchers } = this.without("event_type");
    if (!type || labelText(type) === type) return new Selector(type, matchers, this.range);
    return new Selector("", [equalTo("event_type", type), ...matchers], this.range);
  }

  /** Takes the place of the label's matchers. @param {Matcher} matcher */
  with(matcher) {
    const at = this.matchers.findIndex(({ label }) => label === matcher.label);
    const { matchers } = this.without(matcher.label);
    return this.withMatchers(matchers.toSpliced(at < 0 ? matchers.length : at, 0, matcher));
  }

  /** @param {string} label */
  without(label) {
    return this.withMatchers(this.matchers.filter((matcher) => matcher.label !== label));
  }

  /** @param {Matcher[]} matchers */
  withMatchers(matchers) {
    return new Selector(this.name, matchers, this.range);
  }

  /** @param {string} text */
  withRange(text) {
    return new Selector(this.name, this.matchers, { text });
  }
}
