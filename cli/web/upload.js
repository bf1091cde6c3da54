// Getting data in: files and folders, chosen or dropped on any page; and what an empty database shows.

import { button, messageOf, problem } from "../../query/render/page/controls.js";
import { fill, h } from "../../query/render/page/dom.js";
import { plural } from "../../query/render/page/units.js";
import { ApiError, ingest, query, urlOf } from "./data/api.js";
import { Selector, anyOf, equalTo, sourceText } from "./data/statement.js";
import { valuesOf } from "./filters.js";
import { diffLink, exploreLink } from "./links.js";
import { anchorOf, menuItem, lastingToast, popUp, toastError } from "./menu.js";
import { notice } from "./outcome.js";
import { likeliest, typesOf } from "./pickers.js";

/** @import { Child } from "../../query/render/page/dom.js" */

/**
 * One file, or one folder with all that is under it. A path is from inside the folder.
 * @typedef {{label: "file" | "folder", name: string, files: {path: string, file: File}[]}} Item
 */

const SERVICE = equalTo("service", "uploads");

/** @param {File} file @returns {Item} */
const fileItem = (file) => ({ label: "file", name: file.name, files: [{ path: "", file }] });

/** @param {FileSystemDirectoryEntry} folder @returns {Promise<Item["files"]>} */
async function filesUnder(folder, prefix = "") {
  const reader = folder.createReader();
  const files = [];
  for (;;) {
    /** @type {any[]} A few at a time, and then none. */
    const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!entries.length) return files;
    for (const entry of entries) {
      const path = prefix + entry.name;
      if (entry.isDirectory) files.push(...(await filesUnder(entry, `${path}/`)));
      else files.push({ path, file: await new Promise((...both) => entry.file(...both)) });
    }
  }
}

/** @param {DataTransferItem} dropped @returns {Promise<Item>} */
async function droppedItem(dropped) {
  const entry = dropped.webkitGetAsEntry();
  if (!entry?.isDirectory) return fileItem(/** @type {File} */ (dropped.getAsFile()));
  const files = await filesUnder(/** @type {FileSystemDirectoryEntry} */ (entry));
  return { label: "folder", name: entry.name, files };
}

/** The older first, and under names that no upload has yet: "cpu.pprof (2)". @param {Item[]} items */
async function inOrder(items) {
  const used = await Promise.all(
    ["file", "folder"].map((label) => valuesOf(new Selector("", [SERVICE]), label)),
  );
  const taken = new Set(used.flat().map(({ value }) => value));
  /** @param {Item} item */
  const timeOf = ({ files }) =>
    files.reduce((time, { file }) => Math.max(time, file.lastModified), 0);
  return items
    .toSorted((a, b) => timeOf(a) - timeOf(b))
    .map((item) => {
      let name = item.name;
      for (let copy = 2; taken.has(name); copy++) name = `${item.name} (${copy})`;
      taken.add(name);
      return { ...item, name };
    });
}

/** @param {Item["files"][0]} file */
const isVisible = ({ path }) => !/(^|\/)\./.test(path);

/** A later file may settle it. If none does, the page that counts them says so. @param {string} warning */
const isProvisional = (warning) => warning.includes("counters=one-process");

/**
 * Gives how many of its files were stored.
 * @param {Item} item @param {string[]} remarks Added to. @param {(name: string) => void} starting
 */
async function store({ label, name, files }, remarks, starting) {
  let stored = 0;
  for (const { path, file } of files.filter(isVisible)) {
    const whole = path ? `${name}/${path}` : name;
    starting(whole);
    try {
      const labels = { service: SERVICE.value, [label]: name };
      const { warnings } = await ingest(file, labels, path && whole);
      remarks.push(
        ...warnings.filter((text) => !isProvisional(text)).map((text) => `${whole}: ${text}`),
      );
      stored++;
    } catch (error) {
      remarks.push(`${whole}: ${messageOf(error)}`);
      if (error instanceof ApiError && !error.status) break;
    }
  }
  if (!stored && label === "folder")
    remarks.push(`${name}: no profile was stored from this folder`);
  return stored;
}

/** @param {Item} item */
const selectorOf = ({ label, name }) => new Selector("", [SERVICE, equalTo(label, name)]);

/** The page that shows them all: two as a diff, and more merged. Null if there is none. @param {Item[]} items */
async function linkTo(items) {
  const { label } = items[0];
  let selectors = items.map(selectorOf);
  if (items.length > 2) {
    if (items.some((item) => item.label !== label)) return null;
    selectors = [
      new Selector("", [
        SERVICE,
        anyOf(
          label,
          items.map(({ name }) => name),
        ),
      ]),
    ];
  }
  // Without one default type, only a type that they all have leaves none of them out.
  const { type } = await query(`${sourceText(selectors)} | profiles 1`);
  const types = items.length > 2 && !type ? [] : await typesOf(selectors);
  if (!types.length) return null;
  const [first, second] = selectors.map((selector) =>
    String(selector.withType(types.includes(type) ? type : likeliest(types))),
  );
  return second ? diffLink(first, second) : exploreLink(first);
}

/** Stays until it is closed, since leaving the page would take it along. @param {string} title @param {...(Child | Child[])} children */
function report(title, ...children) {
  const close = button("Close", () => dialog.close());
  const attributes = {
    class: "card uploaded",
    "aria-label": title,
    onclose: () => dialog.remove(),
  };
  const dialog = h("dialog", attributes, h("h2", {}, title), ...children, close);
  document.body.append(dialog);
  dialog.showModal();
}

/** @param {Item[]} items */
function upload(items) {
  const total = items.flatMap(({ files }) => files).filter(isVisible).length;
  const progress = lastingToast(h("p", {}, `Storing ${plural(total, "file")}…`));
  let at = 0;
  return storeAndOpen(items, (name) =>
    fill(progress, `Storing ${++at} of ${total}: ${name}`),
  ).finally(() => progress.remove());
}

/** Or else lists what became of each. @param {Item[]} items @param {(name: string) => void} starting */
async function storeAndOpen(items, starting) {
  /** @type {string[]} */
  const remarks = [];
  const stored = [];
  let count = 0;
  for (const item of await inOrder(items)) {
    const files = await store(item, remarks, starting);
    if (files) stored.push(item);
    count += files;
  }
  const href = stored.length ? await linkTo(stored) : null;
  if (href && !remarks.length) return location.assign(href);
  const links = stored.map((item) =>
    h("li", {}, h("a", { href: exploreLink(String(selectorOf(item))) }, item.name)),
  );
  report(
    `Stored ${plural(count, "profile")}`,
    h("ul", {}, links),
    remarks.map(problem),
    href && h("a", { class: "button primary", href }, "Open"),
  );
}

/** @param {boolean} folder */
function choose(folder) {
  const onchange = () => {
    const files = [...(chooser.files ?? [])];
    if (!files.length) return;
    const [name] = files[0].webkitRelativePath.split("/");
    const inside = files.map((file) => ({
      path: file.webkitRelativePath.slice(name.length + 1),
      file,
    }));
    upload(folder ? [{ label: "folder", name, files: inside }] : files.map(fileItem)).catch(
      toastError,
    );
  };
  const chooser = h("input", { type: "file", multiple: true, webkitdirectory: folder, onchange });
  chooser.click();
}

export function uploadButton() {
  /** @param {Event} event */
  const open = (event) =>
    popUp(
      anchorOf(event),
      "Upload",
      menuItem({ text: "Files", detail: "two are compared", choose: () => choose(false) }),
      menuItem({
        text: "A folder",
        detail: "or drop two, to compare them",
        choose: () => choose(true),
      }),
    );
  return button("Upload", open, { icon: "upload" });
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
    const dropped = [...(event.dataTransfer?.items ?? [])].filter(({ kind }) => kind === "file");
    if (dropped.length) Promise.all(dropped.map(droppedItem)).then(upload).catch(toastError);
  });
}

/** @param {boolean} mayUpload */
export function welcome(mayUpload) {
  const title = "This database has no profiles yet";
  if (!mayUpload)
    return notice(title, h("p", { class: "faint" }, "You can read it, but not add any."));
  /** @param {string} how @param {string} command */
  const way = (how, command) => h("div", { class: "way" }, h("h3", {}, how), h("pre", {}, command));
  return notice(
    title,
    h(
      "div",
      { class: "drop-zone" },
      h("p", {}, "Drop a profile or a folder here to see it, or two to compare them."),
      h(
        "p",
        { class: "faint" },
        "pprof, folded stacks, perf script, JFR, speedscope, .cpuprofile, samply and more",
      ),
      button("Choose files", () => choose(false), { kind: "primary" }),
    ),
    way("From the command line", "profdb ingest -l service=shop -l version=1.4 profiles/"),
    way("Over HTTP", `curl --data-binary @cpu.pprof '${urlOf("api/ingest")}?label=service=shop'`),
    way("From a Pyroscope SDK or Alloy, use this server address", urlOf("./").replace(/\/$/, "")),
  );
}
