// The service and the profile type, at the top of both pages.

import { dropDown } from "../../query/render/page/controls.js";
import { h, refill } from "../../query/render/page/dom.js";
import { Latest, query } from "./api.js";
import { valuesOf } from "./filters.js";
import { Selector, equalTo } from "./statement.js";

/** @import { Choices } from "../../query/render/page/controls.js" */
/** @import { Edit } from "./statement.js" */

const VARIOUS = "(various)";

/** @param {Selector} selector @param {string} service */
const withService = (selector, service) =>
  service ? selector.with(equalTo("service", service)) : selector.without("service");

/** By their shortest clear names. @param {string} service @param {AbortSignal} [signal] */
async function typesOf(service, signal) {
  const { rows } = await query(`${withService(new Selector(), service)} | types`, signal);
  const names = rows.map(({ name, family }) =>
    rows.some((other) => other.name === name && other.family !== family)
      ? `${family}:${name}`
      : name,
  );
  return /** @type {string[]} */ ([...new Set(names)]);
}

/** @param {string[]} types */
const likeliest = (types) =>
  ["cpu", "wall", "inuse_space"].find((type) => types.includes(type)) ?? types[0] ?? "";

/** Somewhere to start; null if the database is empty. */
export async function firstSelector() {
  const service = (await valuesOf(new Selector(), "service"))[0]?.value ?? "";
  const types = await typesOf(service);
  return types.length ? withService(new Selector(), service).withType(likeliest(types)) : null;
}

/** @param {string[]} values */
const shared = (values) => (new Set(values).size === 1 ? values[0] : VARIOUS);

export class Pickers {
  #edit;
  #loading = new Latest();
  /** @type {string[]} Of the present service. */
  #types = [];
  element = h("div", { class: "line" });

  /** @param {(edit: Edit) => void} edit Applies a change to each of the page's selectors. */
  constructor(edit) {
    this.#edit = edit;
  }

  forget() {
    this.#loading.cancel();
  }

  /** @param {Selector[]} selectors */
  show(selectors) {
    const service = shared(selectors.map((selector) => selector.required("service")));
    const type = shared(selectors.map((selector) => selector.type));
    this.#loading.run(
      JSON.stringify([service, type]),
      (signal) =>
        Promise.all([
          valuesOf(new Selector(), "service", signal),
          typesOf(service === VARIOUS ? "" : service, signal),
        ]),
      ([services, types]) =>
        this.#draw(
          service,
          type,
          services.map(({ value }) => value),
          types,
        ),
      // The panels say what is wrong.
      () => this.#draw(service, type, [], []),
    );
  }

  /** @param {string} service @param {string} type @param {string[]} services @param {string[]} types */
  #draw(service, type, services, types) {
    this.#types = types;
    /** @param {string} unset @param {string[]} values @returns {Choices} */
    const choices = (unset, values) => ["", ...values].map((value) => [value, value || unset]);
    refill(
      this.element,
      dropDown("Service", choices("(any)", services), service, (chosen) =>
        this.#chooseService(chosen),
      ),
      dropDown("Type", choices("(default)", types), type, (chosen) =>
        this.#edit((selector) => selector.withType(chosen)),
      ),
    );
  }

  /** Keeps a type that was chosen, if that service has it. @param {string} service */
  #chooseService(service) {
    /** @param {string[]} types */
    const apply = (types) =>
      this.#edit((selector) => {
        const chosen = selector.type !== likeliest(this.#types) && types.includes(selector.type);
        const stays = chosen || !selector.type || !types.length;
        return withService(selector.without("id"), service).withType(
          stays ? selector.type : likeliest(types),
        );
      });
    this.#loading.run(
      `to ${service}`,
      (signal) => typesOf(service, signal),
      apply,
      () => apply([]),
    );
  }
}
