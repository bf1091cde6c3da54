// What an edit starts from: the texts in the address, in parts.

import { parse } from "./data/statement.js";
import { toastError } from "./menu.js";

/** @import { Statement } from "./data/statement.js" */

/**
 * Calls `use` with texts that are still current, so that a slow answer undoes no later edit.
 * @param {() => string[]} textsOf @param {(...statements: Statement[]) => void} use
 * @returns {Promise<void>}
 */
export async function withParsed(textsOf, use) {
  const texts = textsOf();
  const statements = await Promise.all(texts.map(parse)).catch(toastError);
  if (JSON.stringify(textsOf()) !== JSON.stringify(texts)) return withParsed(textsOf, use);
  if (statements) use(...statements);
}
