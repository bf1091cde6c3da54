// Getting data in: files dropped on any page, and what an empty database shows.

import { button, messageOf } from "../../query/render/page/controls.js";
import { h } from "../../query/render/page/dom.js";
import { plural } from "../../query/render/page/units.js";
import { ingest, urlOf } from "./api.js";
import { Selector, equalTo } from "./language.js";
import { diffLink, exploreLink } from "./links.js";
import { toast } from "./menu.js";
import { notice } from "./outcome.js";

const SERVICE = "uploads";

/** Stores files, then opens them: two as a diff, and otherwise the last. @param {File[]} files */
async function upload(files) {
  toast(`Storing ${plural(files.length, "file")}…`);
  const selectors = [];
  for (const file of files) {
    try {
      const { id } = await ingest(file, { service: SERVICE, file: file.name });
      selectors.push(String(new Selector("", [equalTo("service", SERVICE), equalTo("id", id)])));
    } catch (error) {
      toast(`${file.name}: ${messageOf(error)}`, true);
    }
  }
  // Leaving the page would take a failure's message with it.
  if (selectors.length < files.length) {
    if (selectors.length)
      toast(`Stored ${plural(selectors.length, "file")} under the service ${SERVICE}.`);
  } else if (selectors.length === 2) location.assign(diffLink(selectors[0], selectors[1]));
  else location.assign(exploreLink(selectors[selectors.length - 1]));
}

export function acceptDrops() {
  /** @param {DragEvent} event @param {boolean} over */
  const hover = (event, over) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", over);
  };
  addEventListener("dragover", (event) => hover(event, true));
  addEventListener("dragleave", (event) => hover(event, false));
  addEventListener("drop", (event) => {
    hover(event, false);
    const files = [...(event.dataTransfer?.files ?? [])];
    if (files.length) upload(files.sort((a, b) => a.lastModified - b.lastModified));
  });
}

export function welcome() {
  const chooser = h("input", {
    type: "file",
    multiple: true,
    hidden: true,
    onchange: () => chooser.files?.length && upload([...chooser.files]),
  });
  /** @param {string} title @param {string} command */
  const way = (title, command) =>
    h("div", { class: "way" }, h("h3", {}, title), h("pre", {}, command));
  return notice(
    "This database has no profiles yet",
    h(
      "div",
      { class: "drop-zone" },
      h("p", {}, "Drop a profile here to see it, or two to compare them."),
      h(
        "p",
        { class: "faint" },
        "pprof, folded stacks, perf script, JFR, speedscope or .cpuprofile",
      ),
      button("Choose files", () => chooser.click(), { kind: "primary" }),
      chooser,
    ),
    way("From the command line", "profdb ingest -l service=shop -l version=1.4 profiles/"),
    way("Over HTTP", `curl --data-binary @cpu.pprof '${urlOf("api/ingest")}?label=service=shop'`),
    way("From a Pyroscope SDK or Alloy, use this server address", urlOf("./").replace(/\/$/, "")),
  );
}
