// The server's public API, which is all that the pages use.

/** @import { Result, Row } from "../../../query/render/page/types.js" */
/** @import { Matcher, Range, Stage } from "./statement.js" */

/** @typedef {{message: string, line?: number | null, column?: number | null}} Fault */

/**
 * @typedef {object} Spans
 * @property {{text: string, keyword: string, selectors: {name: string, matchers: Matcher[], range: Range}[]}} source
 * @property {Stage[]} stages
 * @property {number} statements
 * @property {Fault | null} error
 */

/**
 * @typedef {object} Completions `from` and `to` count bytes.
 * @property {number} from
 * @property {number} to
 * @property {{text: string, label: string, kind: string, detail: string | null}[]} items
 */

/**
 * @typedef {object} Service
 * @property {string | null} service
 * @property {string | null} version
 * @property {string | null} deployed
 * @property {string} last
 * @property {string} selector
 * @property {number} profiles
 */

/** @typedef {{watching: "off" | "starting" | "failing" | "on", findings: Row[], warnings: string[]}} Findings */

const LONGEST_URL = 2000;
export const SIGNED_OUT = 401;
const TOO_BUSY = 429;
const RETRY_MILLISECONDS = [200, 600, 1500];

/** Where the engine names an option of the command line, a page names what it has. @type {[RegExp, string][]} */
const OPTIONS = [
  [/in the selector or with --type/, "with Type, at the top of the page"],
  [/give it one with --set .*/, "write the value in its place"],
  [/(raise (?:that (?:limit )?with )?)(--max-[\w-]+)/, "$1the server's $2"],
  [
    /add (--counters \S+) or (--counters \S+)\. .*HTTP\)/,
    "store them again with profdb ingest $1, or $2",
  ],
];

export class ApiError extends Error {
  /** The statement that failed. */
  statement = "";

  /** @param {Fault} fault @param {number} status 0 if the server did not answer. */
  constructor({ message, line, column }, status = 0) {
    super(OPTIONS.reduce((text, [option, control]) => text.replace(option, control), message));
    this.line = line;
    this.column = column;
    this.status = status;
  }
}

/**
 * For a `catch`: gives an error that is the question's fault, and throws one that is the server's.
 * @param {unknown} error
 */
export function refusal(error) {
  if (error instanceof ApiError && [400, 404, 422].includes(error.status)) return error;
  throw error;
}

/**
 * Relative to this page, so any path prefix works; and without the page's credentials, which
 * fetch refuses in a URL.
 * @param {string} path @param {Record<string, string> | string[][]} parameters
 */
export function urlOf(path, parameters = {}) {
  const url = new URL(path, location.origin + location.pathname);
  url.search = new URLSearchParams(parameters).toString();
  return url.href;
}

/** @param {string} url @param {RequestInit} options */
async function request(url, options) {
  // This keeps the browser from putting up a password box.
  const headers = { ...options.headers, "X-Requested-With": "profdb" };
  const attempt = () =>
    fetch(url, { ...options, headers }).catch((error) => {
      if (options.signal?.aborted) throw error;
      throw new ApiError({ message: "The server did not answer. Is profdb serve still running?" });
    });
  let response = await attempt();
  for (const delay of RETRY_MILLISECONDS) {
    if (response.status !== TOO_BUSY) break;
    await new Promise((resolve) => setTimeout(resolve, delay));
    response = await attempt();
  }
  if (response.ok) return response;
  // A proxy's refusal is not our JSON.
  const body = await response.json().catch(() => null);
  const message = `The server answered ${response.status} ${response.statusText}`;
  throw new ApiError(body?.error?.message ? body.error : { message }, response.status);
}

/**
 * @param {string} path @param {string} statement @param {Record<string, string>} options
 * @param {AbortSignal} [signal]
 */
async function send(path, statement, options, signal) {
  const url = urlOf(path, { q: statement, ...options });
  try {
    if (url.length <= LONGEST_URL) return await request(url, { signal });
    return await request(urlOf(path, options), { method: "POST", body: statement, signal });
  } catch (error) {
    if (error instanceof ApiError) error.statement = statement;
    throw error;
  }
}

/**
 * @param {string} statement @param {Record<string, string>} options Such as `format`.
 * @param {AbortSignal} [signal]
 */
export const queryAs = (statement, options, signal) =>
  send("api/query", statement, options, signal);

/** @param {string} statement @returns {Promise<Spans>} */
export const spansOf = async (statement) => (await send("api/parse", statement, {})).json();

/** The last statement's result. @param {string} statement @param {AbortSignal} [signal] @returns {Promise<Result>} */
export async function query(statement, signal) {
  const lines = (await (await queryAs(statement, { format: "json" }, signal)).text()).trimEnd();
  return JSON.parse(lines.slice(lines.lastIndexOf("\n") + 1));
}

/** @param {string} text @param {number} at In bytes. @param {AbortSignal} signal @returns {Promise<Completions>} */
export async function complete(text, at, signal) {
  return (await request(urlOf("api/complete", { q: text, at: String(at) }), { signal })).json();
}

/**
 * @param {Blob} file @param {Record<string, string>} labels @param {string} member Its name, if it is in a folder.
 * @returns {Promise<{id: string, warnings: string[]}>}
 */
export async function ingest(file, labels, member) {
  const parameters = Object.entries(labels).map(([name, value]) => ["label", `${name}=${value}`]);
  const headers = { "Content-Type": "application/octet-stream" };
  const url = urlOf("api/ingest", [...parameters, ["member", member]]);
  return (await request(url, { method: "POST", body: file, headers })).json();
}

/** @param {AbortSignal} signal @returns {Promise<Service[]>} */
export const services = async (signal) =>
  (await (await request(urlOf("api/services"), { signal })).json()).services;

/** @param {AbortSignal} signal @returns {Promise<Findings>} */
export const findings = async (signal) => (await request(urlOf("api/findings"), { signal })).json();

/** @returns {Promise<{signed_in: boolean, writes: boolean, source?: boolean}>} */
export const session = async () => (await request(urlOf("session"), {})).json();

export const signOut = () => request(urlOf("sign-out"), { method: "POST" });

/** Something that loads. Starting again drops what was under way, so that a slow answer
 * never overwrites a newer one. */
export class Latest {
  #controller = new AbortController();
  /** @type {string | null} */
  #key = null;

  /**
   * Does nothing if `key` is what was last loaded.
   * @template T
   * @param {string} key @param {(signal: AbortSignal) => Promise<T>} load
   * @param {(value: T) => void} show @param {(error: unknown) => void} fail
   */
  async run(key, load, show, fail) {
    if (key === this.#key) return;
    this.cancel();
    this.#key = key;
    const { signal } = this.#controller;
    try {
      const value = await load(signal);
      if (!signal.aborted) show(value);
    } catch (error) {
      if (!signal.aborted) fail(error);
    }
  }

  cancel() {
    this.#controller.abort();
    this.#controller = new AbortController();
    this.#key = null;
  }
}
