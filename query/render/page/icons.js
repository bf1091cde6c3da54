import { svg } from "./dom.js";

// Strokes on a 16 by 16 grid.
const PATHS = {
  scales:
    "M8 2v12M5 14h6M3 4h10M3.5 4l-2.3 5.2a2.4 2 0 0 0 4.6 0zM12.5 4l-2.3 5.2a2.4 2 0 0 0 4.6 0z",
  graph: "M2 3.5h12M2 8h4M8.5 8H14M8.5 12.5h3",
  swap: "M2.5 5h11L11 2.5M13.5 11h-11L5 13.5",
  clock: "M8 1.8a6.2 6.2 0 1 0 0 12.4A6.2 6.2 0 0 0 8 1.8M8 4.5V8l2.3 1.5",
  history: "M2.2 6.5a6 6 0 1 1 .2 3.7M2 2.8v3.7h3.7M8 5v3l2 1.5",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.3 10.3L14 14",
  share: "M8 10V2M5 4.8L8 2l3 2.8M3 9v4.5h10V9",
  theme: "M8 1.8a6.2 6.2 0 1 0 0 12.4A6.2 6.2 0 0 0 8 1.8v12.4M8 5h5.3M8 8h6M8 11h5.3",
  upload: "M8 11V4.5M5.3 7L8 4.3 10.7 7M3 2h10M3 13.5h10",
  refresh: "M13.8 6.5a6 6 0 1 0-.2 3.7M14 2.8v3.7h-3.7",
  plus: "M8 3.5v9M3.5 8h9",
  close: "M4 4l8 8M12 4l-8 8",
  open: "M4.5 6.5L8 10l3.5-3.5",
  tick: "M3 8.5l3.3 3.3L13 4.5",
  warning: "M8 2L1.5 13.5h13zM8 6.5v3M8 11.5v.1",
  question: "M5.3 5.5a2.7 2.7 0 1 1 4 2.3C8.4 8.3 8 8.8 8 10M8 13v.1",
  minus: "M3.5 8h9",
  up: "M2 12l4.5-4.5 2.5 2.5 5-5.5M10 4.5h4v4",
  down: "M2 4l4.5 4.5L9 6l5 5.5M10 11.5h4v-4",
  unequal: "M3 6h10M3 10h10M10.5 2.5l-5 11",
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  const attributes = { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: PATHS[name] }));
}
