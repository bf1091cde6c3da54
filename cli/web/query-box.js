// A line of the query language, with the server's completions and errors.

import { messageOf, problem } from "../../query/render/page/controls.js";
import { fill, h } from "../../query/render/page/dom.js";
import { ApiError, Latest, complete } from "./data/api.js";

/** @import { Completions } from "./data/api.js" */

const MOST_SUGGESTIONS = 50;
const PAUSE_MILLISECONDS = 80;

/** @param {string} text */
const bytesOf = (text) => new TextEncoder().encode(text);

/** The message, and the statement with the place of the error marked. @param {unknown} error */
export function errorLines(error) {
  const lines = [problem(messageOf(error))];
  if (!(error instanceof ApiError) || !error.line || !error.column) return lines;
  const letters = [...(error.statement.split("\n")[error.line - 1] ?? "")];
  const before = letters.slice(0, error.column - 1).join("");
  const [, word, after] = /^(\w+|.?)(.*)$/s.exec(letters.slice(error.column - 1).join("")) ?? [];
  return [...lines, h("code", { class: "excerpt" }, before, h("mark", {}, word || " "), after)];
}

export class QueryBox {
  #input;
  #list;
  #error = h("div", { class: "box-error" });
  #context;
  #submit;
  #loading = new Latest();
  #timer = 0;
  #shown = "";
  /** @type {Completions | null} */
  #offer = null;
  #active = -1;

  /**
   * @param {string} label @param {string} placeholder
   * @param {(text: string) => void | Promise<void>} submit The box is put back once that is done;
   *   if it throws, the text stays, with the error.
   * @param {() => string} context What the box's text follows in a statement.
   */
  constructor(label, placeholder, submit, context = () => "") {
    this.#submit = submit;
    this.#context = context;
    const id = `${label.replaceAll(" ", "-")}-suggestions`;
    this.#list = h("ul", { id, class: "suggestions", role: "listbox", hidden: true });
    this.#input = h("input", {
      role: "combobox",
      placeholder,
      spellcheck: "false",
      autocomplete: "off",
      "aria-label": label,
      "aria-controls": id,
      "aria-expanded": "false",
      oninput: () => this.#suggestSoon(),
      onkeydown: (event) => this.#press(event),
      onblur: () => this.#close(),
    });
    const hint = h("kbd", { "aria-hidden": "true" }, "Enter");
    this.element = h("div", { class: "query-box" }, this.#input, hint, this.#list, this.#error);
  }

  /** What is being typed survives, unless the text has changed. @param {string} text */
  show(text, force = false) {
    if (text === this.#shown && !force) return;
    this.#input.value = this.#shown = text;
    this.element.classList.remove("edited");
    this.#showError(null);
  }

  /** As if it were typed, and Enter pressed. @param {string} text */
  enter(text) {
    this.#input.value = text;
    return this.#run();
  }

  /** @param {unknown} error Null for none. */
  #showError(error) {
    this.#input.ariaInvalid = String(Boolean(error));
    fill(this.#error, error ? errorLines(error) : null);
  }

  #suggestSoon() {
    this.element.classList.toggle("edited", this.#input.value !== this.#shown);
    this.#close();
    this.#timer = setTimeout(() => this.#suggest(), PAUSE_MILLISECONDS);
  }

  #suggest() {
    const { value, selectionStart } = this.#input;
    const at = bytesOf(this.#context() + value.slice(0, selectionStart ?? 0)).length;
    this.#loading.run(
      `${at} ${value}`,
      (signal) => complete(this.#context() + value, at, signal),
      (offer) => this.#open({ ...offer, items: offer.items.slice(0, MOST_SUGGESTIONS) }),
      () => this.#close(),
    );
  }

  /** @param {Completions | null} offer */
  #open(offer) {
    this.#offer = offer?.items.length ? offer : null;
    const options = (offer?.items ?? []).map(({ label, kind, detail }, index) => {
      /** @param {Event} event */
      const onmousedown = (event) => {
        event.preventDefault(); // The box keeps the keyboard.
        this.#accept(index);
      };
      const attributes = {
        id: `${this.#list.id}-${index}`,
        class: "item",
        role: "option",
        onmousedown,
      };
      return h("li", attributes, h("span", {}, label), h("small", {}, detail || kind));
    });
    fill(this.#list, options);
    this.#list.hidden = !this.#offer;
    this.#input.ariaExpanded = String(Boolean(this.#offer));
    this.#activate(-1);
  }

  #close() {
    clearTimeout(this.#timer);
    this.#loading.cancel();
    this.#open(null);
  }

  /** @param {number} index */
  #activate(index) {
    this.#active = index;
    [...this.#list.children].forEach((option, i) => (option.ariaSelected = String(i === index)));
    const option = this.#list.children[index];
    option?.scrollIntoView({ block: "nearest" });
    this.#input.setAttribute("aria-activedescendant", option?.id ?? "");
  }

  /** @param {number} index */
  #accept(index) {
    if (!this.#offer) return;
    const { from, to, items } = this.#offer;
    const bytes = bytesOf(this.#context() + this.#input.value);
    /** @param {number} offset */
    const place = (offset) =>
      Math.max(0, new TextDecoder().decode(bytes.slice(0, offset)).length - this.#context().length);
    this.#input.setRangeText(items[index].text, place(from), place(to), "end");
    this.#close();
    this.element.classList.add("edited");
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const count = this.#offer?.items.length ?? 0;
    const { key } = event;
    if (event.isComposing) return;
    if (count && key === "ArrowDown") this.#activate((this.#active + 1) % count);
    else if (count && key === "ArrowUp")
      this.#activate((this.#active > 0 ? this.#active : count) - 1);
    else if (key === "ArrowDown") this.#suggest();
    else if (count && key === "Tab" && !event.shiftKey) this.#accept(Math.max(0, this.#active));
    else if (key === "Enter" && this.#active >= 0) this.#accept(this.#active);
    else if (key === "Enter") this.#run();
    else if (count && key === "Escape") this.#close();
    else if (key === "Escape" && this.#input.value !== this.#shown) this.show(this.#shown, true);
    else return;
    event.preventDefault();
  }

  async #run() {
    const typed = this.#input.value;
    this.#close();
    try {
      await this.#submit(typed.trim());
      if (this.#input.value === typed) this.show(this.#shown, true);
    } catch (error) {
      if (this.#input.value === typed) this.#showError(error);
    }
  }
}
