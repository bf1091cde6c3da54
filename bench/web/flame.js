// Times the exported page on a diff of 16,384 nodes: `make bench-web`.
// Each figure is the CPU time of the page's thread, from an event to the last pixel that it draws.
// The row for doing nothing is what measuring costs. A frame has 16.7 ms at 60 a second.
// A search rebuilds the table once typing pauses, which costs what sorting it does.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Database, launch } from "../../tests/browser/support.js";

const NODES = 16384;
const FUNCTIONS = 3000;
const ROUNDS = 60;

function generator(seed) {
  return () => (seed = (Math.imul(seed, 1103515245) + 12345) >>> 0) / 2 ** 32;
}

/** Both sides' folded stacks, over a random tree that is somewhat larger than what is drawn. */
function sides() {
  const random = generator(1);
  const paths = ["main"];
  while (paths.length < 1.1 * NODES) {
    const parent = paths[Math.floor(paths.length * random() ** 0.35)];
    const number = Math.floor(FUNCTIONS * random());
    paths.push(`${parent};example.com/app/pkg${number % 40}.function${number}`);
  }
  const costs = paths.map(() => 20 + 400 * random() ** 4);
  return [0, 1].map(() =>
    paths.map((path, i) => `${path} ${Math.round(costs[i] * (0.7 + 0.6 * random()))}\n`).join(""),
  );
}

/** Runs in the page: one action, then its painting, which reading a pixel forces. */
function act([action, round]) {
  const graph = document.querySelector(".flame");
  const { left, top, width } = graph.getBoundingClientRect();
  const place = {
    clientX: left + (((round * 37) % 100) / 100) * width,
    clientY: top + 30 + 20 * (round % 8),
  };
  const search = document.querySelector("input[type=search]");

  if (action === "recolour") {
    const palette = document.querySelector("[data-key=Palette]");
    palette.value = round % 2 ? "" : "green";
    palette.dispatchEvent(new Event("change"));
  }
  if (action === "sort") document.querySelector("th [data-key=baseline]").click();
  if (action === "hover") graph.dispatchEvent(new PointerEvent("pointermove", place));
  if (action === "zoom" && round % 2 === 0) graph.dispatchEvent(new MouseEvent("click", place));
  if (action === "zoom" && round % 2 === 1)
    graph.dispatchEvent(new KeyboardEvent("keydown", { key: "Escape" }));
  if (action === "search") {
    search.value = round % 2 ? "" : `pkg${round % 40}.`;
    search.dispatchEvent(new Event("input"));
  }
  for (const canvas of graph.querySelectorAll("canvas"))
    canvas.getContext("2d").getImageData(0, 0, 1, 1);
}

async function cpuMilliseconds(devtools) {
  const { metrics } = await devtools.send("Performance.getMetrics");
  return 1000 * metrics.find(({ name }) => name === "ThreadTime").value;
}

async function measure(page, devtools, action) {
  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    const start = await cpuMilliseconds(devtools);
    await page.evaluate(act, [action, round]);
    times.push((await cpuMilliseconds(devtools)) - start);
  }
  times.sort((a, b) => a - b);
  const at = (part) => Number(times[Math.floor(part * ROUNDS)].toFixed(1));
  return { "median ms": at(0.5), "p95 ms": at(0.95) };
}

async function report(browser, file, density) {
  const page = await browser.newPage({
    viewport: { width: 1920, height: 1080 },
    deviceScaleFactor: density,
    reducedMotion: "reduce",
  });
  await page.goto(pathToFileURL(file).href);
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable");
  const nodes = await page.evaluate(
    () => JSON.parse(document.getElementById("data").textContent).result.rows.length,
  );
  console.log(`${nodes} rows, at 1920x1080 and a density of ${density}, without a GPU`);
  const results = {};
  for (const action of ["nothing", "hover", "zoom", "search", "sort", "recolour"])
    results[action] = await measure(page, devtools, action);
  console.table(results);
  await page.close();
}

const database = new Database();
const browser = await launch();
try {
  sides().forEach((stacks, side) => writeFileSync(join(database.folder, `${side}.folded`), stacks));
  database.run(["diff", "0.folded", "1.folded", "--colour-noise", "-o", "diff.html"]);
  for (const density of [1, 2]) await report(browser, join(database.folder, "diff.html"), density);
} finally {
  await browser.close();
  await database.close();
}
