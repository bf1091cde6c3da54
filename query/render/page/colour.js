// What a frame looks like, and the legend that says so. Every meaning also has a mark or stripes.
// ../common/colour.c gives an SVG the same colours.

import colours from "../common/colours.json";
import { h } from "./dom.js";
import { onlySideOf } from "./results.js";
import { isDark } from "./theme.js";
import { hashText } from "./tree.js";
import { relativeText } from "./units.js";

/** @import { Row, Side } from "./types.js" */
/** @typedef {number[]} Rgb */

/**
 * @typedef {object} Paint
 * @property {string} fill
 * @property {string} ink For text on the fill.
 * @property {string} [mark] Goes before the name.
 * @property {string} [figure] Goes after the name, where there is room.
 * @property {Side} [stripes] The only side that has the frame.
 */

/**
 * @typedef {object} Scheme
 * @property {string} palette "blue", "green" or "teal": the colour of a decrease.
 * @property {boolean} noise Whether changes within noise are coloured.
 */

// A smaller relative change is never coloured.
const SMALLEST_CHANGE = 0.001;

/** For the light theme, and the dark. */
const COLOURS = Object.fromEntries(colours.map(([name, ...themes]) => [name, themes]));

/** @param {string} name @returns {Rgb} */
const colour = (name) => COLOURS[name][Number(isDark())];

/** @param {Scheme} scheme */
const neutral = (scheme) => colour(scheme.palette === "green" ? "grey" : "white");

/** @param {Rgb} from @param {Rgb} to @param {number} part */
const blend = (from, to, part) =>
  from.map((value, i) => Math.round(value + (to[i] - value) * part));

/** @param {Rgb} rgb @returns {Paint} */
function solid([red, green, blue]) {
  const light = 0.299 * red + 0.587 * green + 0.114 * blue > 140;
  // A canvas reads this form fastest.
  const fill = `#${((red << 16) | (green << 8) | blue).toString(16).padStart(6, "0")}`;
  return { fill, ink: light ? "#1b2029" : "#fff" };
}

/** Full colour is a doubling, or a halving. @param {number} relative @param {Scheme} scheme */
function paintRelative(relative, scheme) {
  const doublings = relative <= -1 ? 1 : Math.min(1, Math.abs(Math.log2(1 + relative)));
  const full = colour(relative > 0 ? "red" : scheme.palette);
  return solid(blend(neutral(scheme), full, 0.1 + 0.9 * doublings ** 0.7));
}

/** @param {Side} side @param {boolean} strong @param {Scheme} scheme @returns {Paint} */
function paintOnly(side, strong, scheme) {
  const full = colour(side ? "only in new" : "only in baseline");
  const paint = solid(blend(neutral(scheme), full, strong ? 1 : 0.4));
  return { ...paint, stripes: side, mark: side ? "+" : "−" };
}

/** Whether a row's change is beyond noise and the floor. @param {Row} row */
export const isReal = (row) => Boolean(row.change) && row.change !== "none";

/** A row of a diff, by its change. @param {Row} row @param {Scheme} scheme @returns {Paint} */
export function paintChange(row, scheme) {
  const counts = isReal(row) || scheme.noise;
  const only = onlySideOf(row);
  if (only !== null) return paintOnly(only, counts, scheme);
  if (row.change === "moved") return paintMoved();
  const relative = row.relative ?? Math.sign(row.delta);
  if (!counts || !(Math.abs(relative) >= SMALLEST_CHANGE)) return solid(neutral(scheme));
  return {
    ...paintRelative(relative, scheme),
    mark: relative > 0 ? "▲" : "▼",
    figure: row.relative === null ? undefined : relativeText(relative),
  };
}

/** @returns {Paint} */
const paintMoved = () => ({ ...solid(colour("moved")), mark: "↔" });

/** A frame of one set: warm, and alike within a package. @param {string} name @returns {Paint} */
export function paintName(name) {
  const family = /^(?:[^\s(<]*\/)?[^\s.:(_]*/.exec(name)?.[0] || name;
  const warm = blend(colour("warm red"), colour("warm yellow"), (hashText(family) % 38) / 37);
  return solid(blend(warm, colour("warm tint"), (hashText(name) % 8) / 28));
}

/** The root of one set, and trimmed frames. @returns {Paint} */
export const paintPlain = () => solid(colour("grey"));

/** @param {Paint} paint */
function swatch(paint) {
  const stripes = paint.stripes === undefined ? "" : ` stripes-${paint.stripes}`;
  const element = h("i", { class: `swatch${stripes}` });
  element.style.backgroundColor = paint.fill;
  return element;
}

/** @param {Scheme} scheme */
export function legendOf(scheme) {
  /** @param {number[]} steps */
  const ramp = (steps) => steps.map((relative) => swatch(paintRelative(relative, scheme)));
  /** @param {HTMLElement[]} swatches @param {string} text @param {string} [title] */
  const entry = (swatches, text, title) =>
    h("li", { title }, h("span", { class: "swatches" }, swatches), text);
  const faint = "Paler where the cost is within noise";
  return [
    entry(ramp([-0.5, -0.25, -0.08]), "▼ less", "Full colour is half the cost, or less"),
    entry([swatch(solid(neutral(scheme)))], scheme.noise ? "same" : "within noise"),
    entry(ramp([0.08, 0.35, 1]), "▲ more", "Full colour is twice the cost, or more"),
    entry([swatch(paintMoved())], "↔ moved", "The same cost, under other callers"),
    entry([swatch(paintOnly(0, true, scheme))], "only in A", faint),
    entry([swatch(paintOnly(1, true, scheme))], "only in B", faint),
  ];
}
