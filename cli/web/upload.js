// Getting data in: files dropped on any page, and what an empty database shows.

import { button, messageOf } from "../../query/render/page/controls.js";
import { h } from "../../query/render/page/dom.js";
import { plural } from "../../query/render/page/units.js";
import { ingest, urlOf } from "./api.js";
import { diffLink, exploreLink } from "./links.js";
import { toast } from "./menu.js";
import { notice } from "./outcome.js";
import { Selector, equalTo } from "./statement.js";

const SERVICE = "uploads";

/** Stores files, then opens them: two as a diff, and otherwise the newest. @param {File[]} files */
async function upload(files) {
  toast(`Storing ${plural(files.length, "file")}…`);
  const selectors = [];
  const warnings = [];
  for (const file of files.toSorted((a, b) => a.lastModified - b.lastModified)) {
    try {
      const stored = await ingest(file, { service: SERVICE, file: file.name });
      warnings.push(...stored.warnings.map((text) => `${file.name}: ${text}`));
      selectors.push(
        String(new Selector("", [equalTo("service", SERVICE), equalTo("id", stored.id)])),
      );
    } catch (error) {
      toast(`${file.name}: ${messageOf(error)}`, true);
    }
  }
  if (!selectors.length) return;
  const href =
    files.length === 2 && selectors.length === 2
      ? diffLink(selectors[0], selectors[1])
      : exploreLink(selectors[selectors.length - 1]);
  if (selectors.length === files.length && !warnings.length) return location.assign(href);
  // Leaving the page would take the messages with it.
  for (const warning of warnings) toast(warning, true);
  const stored = `Stored ${plural(selectors.length, "file")} under the service ${SERVICE}. `;
  toast(h("span", {}, stored, h("a", { href }, "Open")), true);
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
    if (files.length) upload(files);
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
