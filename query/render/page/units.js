// Numbers and times for people. Nothing depends on the browser's locale or time zone.

import units from "../../../db/text/units.json";

/** @typedef {[unit: string, symbol: string, size: number, usedFrom: number]} Multiple */

const MULTIPLES = /** @type {Multiple[]} */ (units);

/** For any other unit, since a page's cells are narrow. @type {Multiple[]} */
const LARGE_COUNTS = [
  ["", "M", 1e6, 1e6],
  ["", "G", 1e9, 1e9],
  ["", "T", 1e12, 1e12],
];

const threeDigits = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

export const NOTHING = "–";

/** @param {number} value */
export const numberText = (value) => (Math.abs(value) < 100 ? threeDigits : whole).format(value);

/** @param {number} count @param {string} noun */
export const plural = (count, noun) => `${whole.format(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} value @param {string} unit @returns {[size: number, suffix: string]} */
function scaleFor(value, unit) {
  const own = MULTIPLES.filter(([name]) => name === unit);
  const found = (own.length ? own : LARGE_COUNTS).findLast(
    ([, , , from]) => Math.abs(value) >= from,
  );
  return found ? [found[2], ` ${found[1]}`] : [1, ""];
}

/** To about three digits: "15.9 s", "1.5 MiB", "1,588". @param {number} value @param {string} unit */
export function amountText(value, unit) {
  if (value === 0) return "0";
  const [size, suffix] = scaleFor(value, unit);
  return numberText(value / size).replace("-", "−") + suffix;
}

/** Both ends in one unit: "+0.86 to +1.54 s". @param {number} low @param {number} high @param {string} unit */
export function intervalText(low, high, unit) {
  const largest = Math.max(Math.abs(low), Math.abs(high));
  const [size, suffix] = scaleFor(largest, unit);
  const decimals = largest / size < 10 ? 2 : largest / size < 100 ? 1 : 0;
  /** @param {number} amount */
  const format = (amount) => (decimals ? amount.toFixed(decimals) : whole.format(amount));
  return `${signed(low / size, format)} to ${signed(high / size, format)}${suffix}`;
}

/** @param {number} value @param {(size: number) => string} format */
function signed(value, format) {
  const text = format(Math.abs(value));
  return /[1-9]/.test(text) ? (value < 0 ? "−" : "+") + text : text;
}

/** @param {number} value @param {string} unit */
export const deltaText = (value, unit) => signed(value, (size) => amountText(size, unit));

/** Only zero reads as zero. @param {number} percent */
export function percentText(percent) {
  if (!Number.isFinite(percent)) return NOTHING;
  if (percent > 0 && percent < 0.005) return "<0.01%";
  return `${percent.toFixed(2).replace("-", "−")}%`;
}

/** 0.066 is "+6.6%", and 35 is "+35×". @param {number} ratio */
export function relativeText(ratio) {
  if (Math.abs(ratio) >= 999.5) return `over ${signed(ratio, () => "1,000×")}`;
  if (Math.abs(ratio) >= 9.995) return signed(ratio, (size) => `${whole.format(size)}×`);
  return signed(100 * ratio, (size) => `${size < 9.95 ? size.toFixed(1) : whole.format(size)}%`);
}

/** "2026-01-02 07:31:05", in UTC. @param {string | number} time RFC 3339, or milliseconds. */
export const timeText = (time) => new Date(time).toISOString().slice(0, 19).replace("T", " ");

/** @param {string | number} from @param {string | number} to */
export function spanText(from, to) {
  const ends = [timeText(from), timeText(to)];
  if (ends[0] === ends[1]) return `${ends[0]} UTC`;
  const [start, end] = ends.every((text) => text.endsWith(":00"))
    ? ends.map((text) => text.slice(0, -3))
    : ends;
  return `${start} to ${start.slice(0, 10) === end.slice(0, 10) ? end.slice(11) : end} UTC`;
}
