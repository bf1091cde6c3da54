// A page's state is its URL, so links, reloading and Back all work.

export class UrlState {
  #part;
  #defaults;
  #values;
  /** @type {(() => void)[]} */
  #listeners = [];

  /**
   * @param {"search" | "hash"} part
   * @param {Record<string, string>} defaults For keys that the URL lacks; otherwise they are "".
   */
  constructor(part, defaults = {}) {
    this.#part = part;
    this.#defaults = defaults;
    this.#values = this.#read();
    addEventListener("popstate", () => {
      this.#values = this.#read();
      this.#announce();
    });
  }

  /** @param {string} key */
  get(key) {
    return this.#values.get(key) ?? this.#defaults[key] ?? "";
  }

  /**
   * Makes a step that Back undoes, unless it is to `replace` the present one.
   * @param {Record<string, string>} changes @param {{replace?: boolean}} options
   */
  set(changes, { replace = false } = {}) {
    const values = this.#with(changes);
    if (values.toString() === this.#values.toString()) return;
    this.#values = values;
    try {
      history[replace ? "replaceState" : "pushState"](null, "", this.link({}));
    } catch {
      // A sandboxed preview has no history, and browsers ration it. The page works without.
    }
    this.#announce();
  }

  /** The page's address after some changes. @param {Record<string, string>} changes */
  link(changes) {
    const url = new URL(location.href);
    url.username = url.password = "";
    url[this.#part] = this.#with(changes).toString();
    return url.href;
  }

  /** Calls `listener` now, and after every change. @param {() => void} listener */
  watch(listener) {
    this.#listeners.push(listener);
    listener();
  }

  #read() {
    return new URLSearchParams(location[this.#part].slice(1));
  }

  /** @param {Record<string, string>} changes */
  #with(changes) {
    const values = new URLSearchParams(this.#values);
    for (const [key, value] of Object.entries(changes)) {
      if (value === (this.#defaults[key] ?? "")) values.delete(key);
      else values.set(key, value);
    }
    return values;
  }

  #announce() {
    for (const listener of this.#listeners) listener();
  }
}
