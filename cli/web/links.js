// Addresses of the two pages.

import { urlOf } from "./api.js";
import { Selector, piped, split } from "./language.js";

/** @param {string} page @param {Record<string, string>} parameters */
function link(page, parameters) {
  const present = new URLSearchParams(location.search);
  const kept = ["theme", "embed"].map((key) => [key, present.get(key) ?? ""]);
  return urlOf(
    page,
    [...Object.entries(parameters), ...kept].filter(([, value]) => value),
  );
}

/** @param {string} statement */
export const exploreLink = (statement) => link("./", { q: statement });

/** @param {string} baseline @param {string} comparison @param {string[]} stages */
export const diffLink = (baseline, comparison, stages = []) =>
  link("diff", { baseline, new: comparison, stages: piped(stages) });

/** The page for a statement as the server writes them. @param {string} statement */
export function statementLink(statement) {
  const [source, ...stages] = split(statement, "\\|");
  const sides = /^diff\b/.test(source) ? split(source.slice("diff".length), "\\svs\\s") : [];
  return sides.length === 2 && sides.every((side) => Selector.parse(side))
    ? diffLink(sides[0], sides[1], stages)
    : exploreLink(statement);
}
