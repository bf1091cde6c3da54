// Addresses of the pages.

import { urlOf } from "./data/api.js";
import { parse, piped } from "./data/statement.js";

/** @import { Stage } from "./data/statement.js" */

/** @param {string} page @param {Record<string, string>} parameters */
function link(page, parameters) {
  const present = new URLSearchParams(location.search);
  const kept = ["theme", "embed"].map((key) => [key, present.get(key) ?? ""]);
  return urlOf(
    page,
    [...Object.entries(parameters), ...kept].filter(([, value]) => value),
  );
}

export const overviewLink = () => link("./", {});

/** @param {string} statement */
export const exploreLink = (statement) => link(statement ? "./" : "explore", { q: statement });

/** @param {string} baseline @param {string} comparison @param {Stage[]} stages */
export const diffLink = (baseline, comparison, stages = []) =>
  link("diff", { baseline, new: comparison, stages: piped(stages) });

/** The page for a statement as the server writes them. @param {string} statement */
export async function statementLink(statement) {
  const { sides, stages } = await parse(statement);
  return sides.length === 2
    ? diffLink(`${sides[0]}`, `${sides[1]}`, stages)
    : exploreLink(statement);
}
