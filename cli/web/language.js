// Enough of the query language to edit a statement in parts. The server has the real grammar: text
// that is not understood here goes to it unchanged.

/**
 * @typedef {object} Matcher
 * @property {string} text
 * @property {string} label
 * @property {string} operator
 * @property {string} value
 */

const STRING = String.raw`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`;
const NAME = /^[A-Za-z_][\w.:]*$/;
const RESERVED = /^(let|diff|vs|offset)$/;
const SELECTOR = new RegExp(
  String.raw`^([\w.:]*)\s*(?:\{((?:${STRING}|[^"'}])*)\})?\s*(\[(?:${STRING}|[^"'\]])*\](?:\s*offset\s+\S+)?)?$`,
);
const MATCHER = new RegExp(
  String.raw`^(${STRING}|[^\s=!<>]+)\s*(!==|==|=~|!~|!=|<=|>=|[=<>])\s*(${STRING}|[^\s"]+)$`,
  "s",
);
const VIEW = /^(top|tree|callers|callees|lines|sum|series|changes|profiles|types|labels|values)\b/;

/**
 * Results spell a byte that is not UTF-8 as \xff, and so does the language: that stays as it is.
 * @param {string} text
 */
export function quote(text) {
  const escaped = text.replace(/"|\\(?!x[89a-f][\da-f])/g, "\\$&");
  return `"${escaped.replaceAll("\n", "\\n").replaceAll("\r", "\\x0d").replaceAll("\0", "\\x00")}"`;
}

/** @param {string} text */
export function unquote(text) {
  if (!/^["']/.test(text)) return text;
  return text.slice(1, -1).replace(/\\(["'\\n])/g, (_, letter) => (letter === "n" ? "\n" : letter));
}

/** @param {string} name */
export const labelText = (name) => (NAME.test(name) && !RESERVED.test(name) ? name : quote(name));

/** A frame pattern for one function and no other. @param {string} name */
export function exactly(name) {
  // No regex can spell a byte that is not UTF-8, but a whole name matches as it is.
  if (/\\x[89a-f][\da-f]/.test(name)) return quote(name);
  return quote(`^${name.replace(/[\\^$.|?*+()[\]{}]/g, "\\$&")}$`);
}

/**
 * Splits at a separator that is outside strings and braces. The pieces are trimmed.
 * @param {string} text @param {string} separator A regular expression.
 */
export function split(text, separator) {
  const pattern = new RegExp(String.raw`${STRING}|\{(?:${STRING}|[^"'}])*\}|(${separator})`, "g");
  const pieces = [];
  let from = 0;
  for (const match of text.matchAll(pattern)) {
    if (match[1] === undefined) continue;
    pieces.push(text.slice(from, match.index).trim());
    from = match.index + match[0].length;
  }
  return [...pieces, text.slice(from).trim()];
}

/** @param {string} text */
export const stagesOf = (text) => split(text, "\\|").filter(Boolean);

/** @param {string[]} parts */
export const piped = (parts) => parts.filter(Boolean).join(" | ");

/** @param {string} stage */
export const keywordOf = (stage) => /^\w*/.exec(stage)?.[0] ?? "";

/** @param {string} stage */
export const isView = (stage) => VIEW.test(stage);

/** What follows the last such stage's keyword. @param {string[]} stages @param {string} keyword */
export const argumentOf = (stages, keyword) =>
  stages
    .findLast((stage) => keywordOf(stage) === keyword)
    ?.slice(keyword.length)
    .trim() ?? "";

/** Adds stages, keeping one view at most, last. @param {string[]} stages @param {string[]} more */
export function withStages(stages, more) {
  const all = [...stages, ...more];
  return [...all.filter((stage) => !isView(stage)), ...all.filter(isView).slice(-1)];
}

/**
 * Replaces the last stage that has this keyword; with no argument, removes it.
 * @param {string[]} stages @param {string} keyword @param {string} argument
 */
export function withSetting(stages, keyword, argument) {
  const stage = argument ? [`${keyword} ${argument}`] : [];
  const at = stages.findLastIndex((each) => keywordOf(each) === keyword);
  return at < 0 ? withStages(stages, stage) : stages.toSpliced(at, 1, ...stage);
}

/** Matches just this value, whatever is in it. @param {string} label @param {string} value @returns {Matcher} */
export function equalTo(label, value) {
  const operator = /[|*?]|^-$/.test(value) ? "==" : "=";
  return { label, operator, value, text: labelText(label) + operator + quote(value) };
}

/** @param {number | string} time Milliseconds, or RFC 3339. */
const timeLiteral = (time) =>
  typeof time === "string" ? time : new Date(time).toISOString().replace(".000", "");

/** @param {number | string} from @param {number | string} to */
export const rangeText = (from, to) => `[${timeLiteral(from)} .. ${timeLiteral(to)}]`;

/** A selector in parts. Each change makes a new one. */
export class Selector {
  /** @param {string} name @param {Matcher[]} matchers @param {string} range With any offset. */
  constructor(name = "", matchers = [], range = "") {
    this.name = name;
    this.matchers = matchers;
    this.range = range;
  }

  /** Null if the text is anything but one plain selector. @param {string} text */
  static parse(text) {
    const [whole, name, inside = "", range] = SELECTOR.exec(text.trim()) ?? [];
    if (!whole) return null;
    const matchers = [];
    for (const piece of split(inside, ",").filter(Boolean)) {
      const [, label, operator, value] = MATCHER.exec(piece) ?? [];
      if (!label) return null;
      const plain = unquote(label).replace(/^service_name$/, "service");
      matchers.push({ text: piece, label: plain, operator, value: unquote(value) });
    }
    return new Selector(name, matchers, range);
  }

  toString() {
    const inside = this.matchers.map(({ text }) => text).join(", ");
    return this.name + (inside || !this.name ? `{${inside}}` : "") + this.range;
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

  /** @param {string} range */
  withRange(range) {
    return new Selector(this.name, this.matchers, range);
  }
}
