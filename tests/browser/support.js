// Runs profdb and a browser, and sees a page as a user does. The benchmark uses this too.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const PROFDB = resolve(process.env.PROFDB ?? "build/profdb");
const PATIENCE_MILLISECONDS = 30000;

const IN_FIREFOX = Boolean(process.env.FIREFOX);

/** The options of a test that needs something which Firefox's driver cannot do. */
export const CHROMIUM_ONLY = { skip: IN_FIREFOX };
export const SHOP = resolve("examples/shop");

export class Database {
  folder = mkdtempSync(join(tmpdir(), "profdb-browser-"));
  #servers = [];

  run(args, input) {
    const options = { input, encoding: "utf8", stdio: "pipe", cwd: this.folder };
    return execFileSync(PROFDB, ["--db", "db", ...args], options);
  }

  /** `what` is a path, or folded stacks. */
  ingest(what, labels, time) {
    const folded = what.includes("\n");
    const options = Object.entries(labels).flatMap(([name, value]) => ["-l", `${name}=${value}`]);
    if (time) options.push("--time", time);
    this.run(["ingest", ...options, folded ? "-" : what], folded ? what : undefined);
  }

  /** Gives the server's address. */
  async serve(...options) {
    const args = ["--db", "db", "serve", "--listen", "127.0.0.1:0", ...options];
    const server = spawn(PROFDB, args, { cwd: this.folder, stdio: ["ignore", "ignore", "pipe"] });
    this.#servers.push(server);
    return new Promise((found, failed) => {
      const log = [];
      createInterface(server.stderr).on("line", (line) => {
        log.push(line);
        const [, url] = /listening on (\S+)/.exec(line) ?? [];
        if (url) found(url);
      });
      server.on("close", () => failed(new Error(log.join("\n"))));
    });
  }

  async close() {
    for (const server of this.#servers) if (server.kill()) await once(server, "exit");
    rmSync(this.folder, { recursive: true });
  }
}

async function launchFirefox() {
  const { firefox } = await import(resolve(process.env.FIREFOX_DRIVER));
  return firefox.launch({
    channel: "moz-firefox",
    executablePath: process.env.FIREFOX,
    firefoxUserPrefs: { "ui.prefersReducedMotion": 1, "dom.events.testing.asyncClipboard": true },
  });
}

export function launch() {
  if (IN_FIREFOX) return launchFirefox();
  const executablePath =
    process.env.CHROMIUM ??
    process.env.PATH.split(delimiter)
      .flatMap((folder) => ["chromium", "chromium-browser"].map((name) => join(folder, name)))
      .find(existsSync);
  assert(executablePath, "Chromium is not on PATH: install it, or set CHROMIUM");
  return chromium.launch({
    executablePath,
    chromiumSandbox: process.getuid?.() !== 0,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
    ],
  });
}

/** Runs in the page: notes what each canvas shows, since its pixels cannot be read as text. */
function recordCanvases() {
  const pen = CanvasRenderingContext2D.prototype;
  const watch = (method, note) => {
    const original = pen[method];
    pen[method] = function (...args) {
      note(this, ...args);
      original.apply(this, args);
    };
  };
  watch("clearRect", ({ canvas }) => Object.assign(canvas, { labels: [], rings: [] }));
  watch("fillRect", ({ canvas, fillStyle, globalAlpha }, x, y, width) => {
    if (typeof fillStyle === "string") canvas.box = { x, y, width, fill: fillStyle, globalAlpha };
  });
  watch("fillText", ({ canvas }, text) => canvas.labels.push({ ...canvas.box, text }));
  watch("strokeRect", ({ canvas }, x, y, width) => canvas.rings.push({ x, y, width }));
}

// Firefox has preferences for some of these, and cannot be told the rest.
const NOT_EMULATED = {
  colorScheme: null,
  contrast: null,
  forcedColors: null,
  reducedMotion: null,
  permissions: [],
  offline: false,
};

// A new page costs a new process, so tests that want the same options take turns with one.
const pages = new Map();

async function pageWith(browser, options) {
  const key = JSON.stringify(options);
  if (pages.has(key)) return pages.get(key);
  const context = await browser.newContext({
    viewport: { width: 1440, height: 1000 },
    reducedMotion: "reduce",
    permissions: ["clipboard-read", "clipboard-write"],
    // Far from UTC and English, to show up anything that depends on either.
    timezoneId: "Asia/Kolkata",
    locale: "de-DE",
    ...options,
    ...(IN_FIREFOX && NOT_EMULATED),
  });
  context.setDefaultTimeout(PATIENCE_MILLISECONDS);
  await context.addInitScript(recordCanvases);
  pages.set(key, await context.newPage());
  return pages.get(key);
}

/** A page that must end with no console error, apart from those that `expected` matches. */
export async function open(test, browser, url, { expected, ...options } = {}) {
  const page = await pageWith(browser, options);
  const errors = [];
  const listeners = Object.entries({
    console: (message) => message.type() === "error" && errors.push(message.text()),
    pageerror: (error) => errors.push(error.stack),
    dialog: (dialog) => {
      errors.push(`a dialog opened: ${dialog.message()}`);
      dialog.dismiss();
    },
  });
  for (const [event, listener] of listeners) page.on(event, listener);
  test.after(async () => {
    for (const [event, listener] of listeners) page.off(event, listener);
    await page.unrouteAll();
    await page.goto("about:blank");
    assert.deepEqual(
      errors.filter((text) => !expected?.test(text)),
      [],
    );
  });
  await page.goto(url);
  return page;
}

/** Retries a check until it passes, and gives what it gave. */
export async function eventually(check) {
  const deadline = Date.now() + PATIENCE_MILLISECONDS;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await new Promise((wake) => setTimeout(wake, 30));
    }
  }
}

export const shows = (locator, pattern) =>
  eventually(async () => assert.match(await locator.innerText(), pattern));

export const verdict = (page) => page.getByRole("region", { name: "Verdict" });
export const functionRows = (page) =>
  page.getByRole("table", { name: "Functions" }).locator("tbody tr");
export const panel = (page, name) => page.getByRole("region", { name, exact: true });
export const press = (within, name) => within.getByRole("button", { name, exact: true }).click();

export async function enter(box, text) {
  await box.fill(text);
  await box.press("Enter");
}

/** The bytes of one of Share's files, as Latin-1. */
export async function download(page, format) {
  await press(page, "Share");
  const saved = page.waitForEvent("download");
  await page
    .getByRole("dialog")
    .getByRole("button", { name: new RegExp(`^${format}`) })
    .click();
  return readFileSync(await (await saved).path(), "latin1");
}

/** A flame graph, by what is drawn on it. */
export class Graph {
  constructor(page, name = "Flame graph") {
    this.page = page;
    this.element = page.getByRole("application", { name, exact: true });
  }

  frames() {
    return this.element.evaluate((graph) => graph.querySelector("canvas").labels ?? []);
  }

  /** The widest frame with this name, once there is one. */
  frame(name) {
    return eventually(async () => {
      const frames = (await this.frames()).filter(({ text }) => nameIn(text) === name);
      assert(frames.length, `no frame is labelled ${name}`);
      return frames.sort((a, b) => b.width - a.width)[0];
    });
  }

  async names() {
    return (await this.frames()).map(({ text }) => nameIn(text));
  }

  /** The names of the frames that have a ring round them. */
  async ringed() {
    const rings = await this.element.evaluate(
      (graph) => graph.querySelector("canvas + canvas").rings,
    );
    const near = (frame, ring) => Math.abs(frame.x - ring.x) < 3 && Math.abs(frame.y - ring.y) < 3;
    const frames = (await this.frames()).filter((frame) => rings.some((ring) => near(frame, ring)));
    return frames.map(({ text }) => nameIn(text));
  }

  async hover(name) {
    await this.element.hover({ position: middle(await this.frame(name)) });
  }

  async click(name, modifiers = []) {
    await this.element.click({ position: middle(await this.frame(name)), modifiers });
  }
}

const nameIn = (label) =>
  label.replace(/^[▲▼↔+−] /, "").replace(/ {2}(over )?[+−][\d.,]+[%×]$/, "");
const middle = ({ x, y, width }) => ({ x: x + width / 2, y: y + 10 });

/** Names a fill such as "#d32f2f" by its hue. */
export function hueOf({ fill }) {
  const [red, green, blue] = fill.match(/\w\w/g).map((hex) => parseInt(hex, 16));
  const [most, least] = [Math.max(red, green, blue), Math.min(red, green, blue)];
  if (most - least < 12) return least > 240 ? "white" : "grey";
  if (most === red) return green - blue > 20 ? "orange" : "red";
  if (least === green) return "violet";
  return Math.abs(green - blue) < 8 ? "teal" : most === green ? "green" : "blue";
}
