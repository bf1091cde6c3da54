// The service and the profile type, at the top of both pages. They offer what leads to an answer.

import { dropDown } from "../../query/render/page/controls.js";
import { h, refill } from "../../query/render/page/dom.js";
import { ApiError, Latest, query, refusal } from "./data/api.js";
import { Selector, equalTo, parse } from "./data/statement.js";
import { filtersOf, valuesOf } from "./filters.js";
import { toastError } from "./menu.js";

/** @import { Row } from "../../query/render/page/types.js" */
/** @import { Edit } from "./data/statement.js" */
/** @typedef {{services: string[], types: string[]}} Offers */

const VARIOUS = "(various)";

/** @param {Selector} selector @param {string} service */
const withService = (selector, service) =>
  service ? selector.with(equalTo("service", service)) : selector.without("service");

/** From the shortest to the fullest. @param {Row} type */
const spellings = ({ name, family, unit }) => [
  name,
  `${family}:${name}`,
  `${family}:${name}:${unit}`,
];

/**
 * The types that every one of the selections has, by their shortest clear names.
 * @param {Selector[]} selectors @param {AbortSignal} [signal]
 */
export async function typesOf(selectors, signal) {
  const sides = await Promise.all(
    selectors.map(async (selector) => {
      const found = await query(`${selector.withType("")} | types`, signal).catch(refusal);
      return found instanceof ApiError ? [] : found.rows.map(spellings);
    }),
  );
  const all = sides.flat();
  return sides[0]
    .filter((type) => sides.every((side) => side.some((other) => other[2] === type[2])))
    .map((type) => {
      const others = all.filter((other) => other[2] !== type[2]).flat();
      return type.find((spelling) => !others.includes(spelling)) ?? type[2];
    });
}

/** @param {string[]} types */
export const likeliest = (types) =>
  ["cpu", "wall", "inuse_space"]
    .map((name) => types.find((type) => type.split(":").includes(name)))
    .find(Boolean) ??
  types[0] ??
  "";

/** @param {AbortSignal} [signal] @returns {Promise<string[]>} */
const services = async (signal) =>
  (await valuesOf(new Selector(), "service", signal)).map(({ value }) => value);

/** Somewhere to start; null if the database is empty. */
export async function firstSelector() {
  const selector = withService(new Selector(), (await services())[0] ?? "");
  const types = await typesOf([selector]);
  return types.length ? selector.withType(likeliest(types)) : null;
}

/** @param {string[]} texts Selectors. @param {AbortSignal} signal @returns {Promise<Offers>} */
export async function choicesFor(texts, signal) {
  const selectors = (await Promise.all(texts.map(parse))).map(
    (side) => side.selector ?? new Selector(),
  );
  const [names, types] = await Promise.all([services(signal), typesOf(selectors, signal)]);
  return { services: names, types };
}

/** What to give up, in turn, for a service in which a selector finds nothing. @type {Edit[]} */
const RETREATS = [
  (selector) => selector,
  (selector) => selector.withRange(""),
  (selector) => withoutFilters(selector),
  (selector) => withoutFilters(selector).withRange(""),
];

/** @param {Selector} selector */
const withoutFilters = (selector) =>
  filtersOf(selector).reduce((rest, { label }) => rest.without(label), selector);

/** @param {string[]} values */
const shared = (values) => (new Set(values).size === 1 ? values[0] : VARIOUS);

export class Pickers {
  #edit;
  #moving = new Latest();
  /** @type {Selector[]} */
  #selectors = [];
  /** @type {Offers} */
  #offers = { services: [], types: [] };
  element = h("div", { class: "line" });

  /** @param {(edit: Edit) => void} edit Applies a change to each of the page's selectors. */
  constructor(edit) {
    this.#edit = edit;
  }

  /** @param {Selector[]} selectors */
  show(selectors) {
    if (selectors.join() === this.#selectors.join()) return;
    this.#selectors = selectors;
    this.#draw();
  }

  /** @param {Offers} offers */
  offer(offers) {
    if (JSON.stringify(offers) === JSON.stringify(this.#offers)) return;
    this.#offers = offers;
    this.#draw();
  }

  get #type() {
    return shared(this.#selectors.map((selector) => selector.type));
  }

  #draw() {
    const service = shared(this.#selectors.map((selector) => selector.required("service")));
    const { services, types } = this.#offers;
    refill(
      this.element,
      dropDown(
        "Service",
        ["", ...services].map((value) => [value, value || "(any)"]),
        service,
        (chosen) => this.#chooseService(chosen),
      ),
      dropDown(
        "Type",
        [...(this.#type ? [] : [""]), ...types].map((value) => [value, value || "(default)"]),
        this.#type,
        (chosen) => this.#edit((selector) => selector.withType(chosen)),
      ),
    );
  }

  /**
   * Keeps the filters, the range and a type that was chosen, as far as the service has profiles there.
   * @param {string} service @param {AbortSignal} signal @returns {Promise<Edit>}
   */
  async #moveTo(service, signal) {
    const chosen = this.#type !== likeliest(this.#offers.types) && this.#type;
    for (const retreat of RETREATS) {
      /** @type {Edit} */
      const moved = (selector) => retreat(withService(selector, service));
      const types = await typesOf(this.#selectors.map(moved), signal);
      const type = chosen && types.includes(chosen) ? chosen : likeliest(types);
      if (type) return (selector) => moved(selector).withType(type);
    }
    return (selector) => withService(selector, service);
  }

  /** @param {string} service */
  #chooseService(service) {
    this.#moving.cancel();
    this.#moving.run(
      service,
      (signal) => this.#moveTo(service, signal),
      this.#edit,
      (error) => {
        this.#draw();
        toastError(error);
      },
    );
  }
}
